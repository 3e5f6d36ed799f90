/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What DWARF says about folded code: which names are functions, and which one a call is for. */
#include "resolve/elf/capsym-dwarf-reader-private.h"

/* Without its parameters, which DWARF's names may lack, and without a clone's ending. */
static char *
dup_stem (const char *name)
{
  const char *parameters = strrchr (name, '(');
  return g_strndup (name, parameters != NULL ? (gsize)(parameters - name) : strcspn (name, "."));
}

/* Sets the value of each of @stems that a unit defines. FALSE if some unit cannot tell. */
static gboolean
find_definitions (Dwarf *dwarf, GHashTable *stems)
{
  Dwarf_Die top, entry;
  guint8 type;
  int result;

  for (Dwarf_CU *unit = NULL;
       (result = dwarf_get_units (dwarf, unit, &unit, NULL, &type, &top, NULL)) == 0;)
    {
      if (type == DW_UT_skeleton || top.addr == NULL)
        return FALSE;
      for (int step = dwarf_child (&top, &entry); step == 0;
           step = dwarf_siblingof (&entry, &entry))
        {
          const char *name = dwarf_tag (&entry) == DW_TAG_subprogram
                                     && !dwarf_hasattr (&entry, DW_AT_declaration)
                                 ? dwarf_diename (&entry)
                                 : NULL;

          if (name != NULL && g_hash_table_contains (stems, name))
            g_hash_table_insert (stems, g_strdup (name), stems);
        }
    }
  return result > 0;
}

static void
list_doubtful (gpointer function, gpointer data, gpointer stems)
{
  const CapsymFoldedCode *code = data;

  for (guint i = 0; code->may_be_alias && i < code->names->len; i++)
    g_hash_table_insert (stems, dup_stem (code->names->pdata[i]), NULL);
}

/* An alias has no definition. Returns whether under two names are left. */
static gboolean
remove_aliases (gpointer function, gpointer data, gpointer stems)
{
  const CapsymFoldedCode *code = data;

  for (guint i = code->names->len; code->may_be_alias && i-- > 0;)
    {
      g_autofree char *stem = dup_stem (code->names->pdata[i]);

      if (g_hash_table_lookup (stems, stem) == NULL)
        g_ptr_array_remove_index (code->names, i);
    }
  return code->names->len < 2;
}

/* Takes @key. One that stands for two functions stands for none. */
static void
add_key (GHashTable *by_name, char *key, const CapsymFoldedCode *code, const char *name)
{
  CapsymFunction *named = NULL;

  if (!g_hash_table_contains (by_name, key))
    {
      named = g_memdup2 (code->function, sizeof *named);
      named->name = name;
    }
  g_hash_table_insert (by_name, key, named);
}

static void
index_names (gpointer function, gpointer data, gpointer by_name)
{
  const CapsymFoldedCode *code = data;

  for (guint i = 0; i < code->names->len; i++)
    {
      const char *name = code->names->pdata[i];
      g_autofree char *stem = dup_stem (name);

      add_key (by_name, g_strdup (name), code, name);
      if (!g_str_equal (stem, name))
        add_key (by_name, g_steal_pointer (&stem), code, name);
    }
}

void
capsym_dwarf_reader_check_folded (CapsymDwarfReader *self, Dwarf *dwarf)
{
  GHashTable *folded = self->job->folded;
  if (folded == NULL)
    return;

  g_autoptr (GHashTable) stems = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  g_hash_table_foreach (folded, list_doubtful, stems);
  if (g_hash_table_size (stems) > 0 && find_definitions (dwarf, stems))
    g_hash_table_foreach_remove (folded, remove_aliases, stems);
  if (g_hash_table_size (folded) == 0)
    return;

  /* So that a callee, which has one name, is another function. */
  capsym_elf_job_name_folded (self->job);
  self->folded_by_name = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  g_hash_table_foreach (folded, index_names, self->folded_by_name);
}

static const CapsymFunction *
find_folded (CapsymDwarfReader *self, Dwarf_Die *entry)
{
  const char *name = capsym_dwarf_reader_get_name (self, entry);
  return name != NULL ? g_hash_table_lookup (self->folded_by_name, name) : NULL;
}

/* A linker leaves the lines of each folded function at the one address, where they mix. */
static gboolean
has_mixed_lines (Dwarf_Die *function)
{
  Dwarf_Addr end, vaddr;
  Dwarf_Lines *rows;
  Dwarf_Die unit;
  size_t count;
  guint n_sequences = 0;
  bool is_end;

  if (dwarf_highpc (function, &end) != 0 || dwarf_diecu (function, &unit, NULL, NULL) == NULL
      || dwarf_getsrclines (&unit, &rows, &count) != 0)
    return TRUE;
  for (size_t i = 0; i < count; i++)
    n_sequences += dwarf_lineendsequence (dwarf_onesrcline (rows, i), &is_end) == 0 && is_end
                   && dwarf_lineaddr (dwarf_onesrcline (rows, i), &vaddr) == 0 && vaddr == end;
  return n_sequences > 1;
}

void
capsym_dwarf_reader_note_owner (CapsymDwarfReader *self, Dwarf_Die *function,
                                const CapsymDwarfAddress *address)
{
  CapsymFoldedCode *code = g_hash_table_lookup (self->job->folded, address->range->function);
  if (code == NULL || code->has_owner)
    return;

  const CapsymFunction *owner = find_folded (self, function);
  guint index;

  code->has_owner = TRUE;
  code->has_mixed_lines = owner == NULL || has_mixed_lines (function);
  if (owner != NULL && g_ptr_array_find (code->names, owner->name, &index))
    g_ptr_array_insert (code->names, 0, g_ptr_array_steal_index (code->names, index));
}

void
capsym_dwarf_reader_note_call (CapsymDwarfReader *self, Dwarf_Die *call)
{
  const gboolean is_standard = dwarf_tag (call) == DW_TAG_call_site;
  Dwarf_Attribute attribute;
  Dwarf_Addr return_vaddr;
  Dwarf_Die origin = *call;

  if (dwarf_formaddr (
          dwarf_attr (call, is_standard ? DW_AT_call_return_pc : DW_AT_low_pc, &attribute),
          &return_vaddr)
      != 0)
    return;

  const guint index = capsym_elf_addresses_find (self->addresses, return_vaddr - 1);
  CapsymDwarfAddress *address = index < self->addresses->len
                                    ? &g_array_index (self->addresses, CapsymDwarfAddress, index)
                                    : NULL;
  const CapsymFunction *callee
      = address != NULL && address->vaddr == return_vaddr - 1
                && capsym_dwarf_follow (&origin,
                                        is_standard ? DW_AT_call_origin : DW_AT_abstract_origin)
            ? find_folded (self, &origin)
            : NULL;

  if (callee != NULL)
    address->callee = capsym_module_copy_function (self->job->module, callee);
}
