/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What the function of a DWARF entry is called. */
#include "resolve/elf/capsym-dwarf-reader-private.h"

#include "resolve/capsym-demangle-private.h"

/* A chain of abstract origins has three or four links; a much longer one is a loop. */
#define MAX_ORIGINS 16

/* Of functions that lie in one another, as lambdas do. */
#define MAX_NESTING 8

gboolean
capsym_dwarf_follow (Dwarf_Die *entry, guint name)
{
  Dwarf_Attribute attribute;

  if (dwarf_attr (entry, name, &attribute) == NULL)
    return FALSE;

  /* libdw 0.188 would look for this in the wrong file. */
  if (attribute.form == DW_FORM_ref_sup4)
    attribute.form = DW_FORM_GNU_ref_alt;
  return attribute.form != DW_FORM_ref_sup8 && dwarf_formref_die (&attribute, entry) != NULL;
}

/* Moves on to the entry that @entry is an instance or the definition of. */
static gboolean
follow_origin (Dwarf_Die *entry)
{
  return capsym_dwarf_follow (entry, dwarf_hasattr (entry, DW_AT_abstract_origin)
                                         ? DW_AT_abstract_origin
                                         : DW_AT_specification);
}

guint32
capsym_dwarf_get_start_line (Dwarf_Die *entry)
{
  Dwarf_Die origin = *entry;
  Dwarf_Word line;

  for (guint n_steps = 0; n_steps < MAX_ORIGINS; n_steps++)
    {
      if (capsym_dwarf_get_number (&origin, DW_AT_decl_line, &line))
        return line <= G_MAXUINT32 ? line : 0;
      if (!follow_origin (&origin))
        break;
    }
  return 0;
}

/* Moves @scope on to its child that is @entry or has it inside. Entries have no link upwards. */
static gboolean
descend (Dwarf_Die *scope, const Dwarf_Die *entry)
{
  Dwarf_Die next;

  if (dwarf_child (scope, scope) != 0)
    return FALSE;
  while (scope->addr < entry->addr && dwarf_siblingof (scope, &next) == 0
         && next.addr <= entry->addr)
    *scope = next;
  return TRUE;
}

static void
append_type (GString *text, Dwarf_Die *type, const char *member)
{
  const char *name = capsym_dwarf_get_string (type, DW_AT_name);
  Dwarf_Word column = 0;

  capsym_dwarf_get_number (type, DW_AT_decl_column, &column);
  if (name != NULL && !g_str_has_prefix (name, "<lambda"))
    g_string_append_printf (text, "%s::", name);
  else
    g_string_append_printf (
        text, "{%s at %u:%u}::", g_str_has_prefix (member, "operator()") ? "lambda" : "type",
        capsym_dwarf_get_start_line (type), (guint)column);
}

static const char *find_name (CapsymDwarfReader *reader, Dwarf_Die *entry, guint nesting);

/* g++ gives no mangled name to what only one file can see. */
static char *
dup_scoped_name (CapsymDwarfReader *reader, Dwarf_Die *entry, const char *plain, guint nesting)
{
  GString *text = g_string_new (NULL);
  Dwarf_Die scope;
  const char *name;

  for (guint depth = 0; depth < CAPSYM_MAX_DWARF_DEPTH && text->len < CAPSYM_MAX_NAME_LENGTH
                        && (depth > 0 || dwarf_diecu (entry, &scope, NULL, NULL) != NULL)
                        && descend (&scope, entry) && scope.addr < entry->addr;
       depth++)
    switch (dwarf_tag (&scope))
      {
      case DW_TAG_namespace:
        name = capsym_dwarf_get_string (&scope, DW_AT_name);
        g_string_append_printf (text, "%s::", name != NULL ? name : "(anonymous namespace)");
        break;
      case DW_TAG_class_type:
      case DW_TAG_structure_type:
      case DW_TAG_union_type:
        append_type (text, &scope, plain);
        break;
      case DW_TAG_subprogram:
        name = nesting < MAX_NESTING ? find_name (reader, &scope, nesting + 1) : NULL;
        g_string_printf (text, "%s::", name != NULL ? name : "?");
        break;
      default:
        break;
      }
  return g_string_free (g_string_append (text, plain), FALSE);
}

static const char *
find_name (CapsymDwarfReader *reader, Dwarf_Die *entry, guint nesting)
{
  const char *symbol = NULL, *plain = NULL;
  Dwarf_Die origin = *entry;

  for (guint n_steps = 0; n_steps < MAX_ORIGINS; n_steps++)
    {
      plain = plain != NULL ? plain : capsym_dwarf_get_string (&origin, DW_AT_name);
      symbol = capsym_dwarf_get_string (&origin, dwarf_hasattr (&origin, DW_AT_linkage_name)
                                                     ? DW_AT_linkage_name
                                                     : DW_AT_MIPS_linkage_name);
      if (symbol != NULL && capsym_symbol_is_mangled (symbol))
        break;

      /* A C function's linkage name is an internal alias. */
      symbol = NULL;

      Dwarf_Die next = origin;

      if (!follow_origin (&next))
        break;
      origin = next;
    }
  if (symbol == NULL && (plain == NULL || !reader->has_scopes))
    return plain;

  gconstpointer key = symbol != NULL ? symbol : origin.addr;
  char *name = g_hash_table_lookup (reader->names, key);

  if (name == NULL)
    {
      name = symbol != NULL ? capsym_elf_job_dup_name (reader->job, symbol)
                            : dup_scoped_name (reader, &origin, plain, nesting);
      g_hash_table_insert (reader->names, (gpointer)key, name);
    }
  return name;
}

const char *
capsym_dwarf_reader_get_name (CapsymDwarfReader *self, Dwarf_Die *entry)
{
  return find_name (self, entry, 0);
}
