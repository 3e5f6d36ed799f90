/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finds the inlined calls at sampled addresses, by walking the functions of a compilation unit. */
#include "resolve/elf/capsym-dwarf-reader-private.h"

/* The function, inlined or not, that an entry lies in. */
typedef struct
{
  gconstpointer owner;
  const char *inlined;
  const CapsymLine *caller;
  guint n_inlined;
  guint32 start_line;
} Scope;

typedef struct
{
  CapsymDwarfReader *reader;
  guint n_unassigned;
  gboolean is_thorough; /* looks inside types and unsampled functions too */
} Walk;

static void
describe_call (CapsymDwarfReader *reader, Dwarf_Die *entry, const Scope *outer, Scope *scope)
{
  Dwarf_Word file, line = 0;
  const char *name
      = capsym_dwarf_get_number (entry, DW_AT_call_file, &file) && reader->files != NULL
            ? dwarf_filesrc (reader->files, file, NULL, NULL)
            : NULL;

  capsym_dwarf_get_number (entry, DW_AT_call_line, &line);
  scope->inlined = capsym_dwarf_reader_get_name (reader, entry);
  scope->caller = capsym_module_add_line (reader->job->module, outer->inlined,
                                          capsym_dwarf_reader_get_path (reader, name), line,
                                          outer->caller, outer->start_line);
  scope->n_inlined = outer->n_inlined + 1;
}

/* Makes @entry the owner of the sampled addresses in its ranges: for an inlined call, those that
 * @outer owns; for a whole function, where @outer is NULL, those without an owner. Returns how
 * many. */
static guint
assign_addresses (CapsymDwarfReader *reader, Dwarf_Die *entry, const Scope *outer, Scope *scope)
{
  GArray *addresses = reader->addresses;
  Dwarf_Addr base, start, end;
  guint count = 0;

  *scope = (Scope){ entry->addr };
  for (ptrdiff_t next = 0; (next = dwarf_ranges (entry, next, &base, &start, &end)) > 0;)
    {
      if (outer == NULL && !capsym_dwarf_reader_is_code (reader, start))
        {
          reader->discarded_end
              = start == 0 ? MAX (reader->discarded_end, end) : reader->discarded_end;
          continue;
        }
      for (guint i = capsym_elf_addresses_find (addresses, start);
           i < addresses->len && g_array_index (addresses, CapsymDwarfAddress, i).vaddr < end; i++)
        {
          CapsymDwarfAddress *address = &g_array_index (addresses, CapsymDwarfAddress, i);
          if (address->owner != (outer != NULL ? outer->owner : NULL))
            continue;
          if (count == 0)
            scope->start_line = capsym_dwarf_get_start_line (entry);
          if (outer == NULL && reader->folded_by_name != NULL)
            capsym_dwarf_reader_note_owner (reader, entry, address);
          if (count++ == 0 && outer != NULL)
            describe_call (reader, entry, outer, scope);
          *address = (CapsymDwarfAddress){ address->vaddr, address->range, scope->owner,
                                           scope->inlined, scope->caller,  scope->start_line,
                                           address->callee };
        }
    }
  return count;
}

/* Returns whether the children of @entry are worth reading, and the scope that they lie in. */
static gboolean
visit (Walk *walk, Dwarf_Die *entry, const Scope *outer, Scope *scope)
{
  guint count;

  *scope = *outer;
  switch (dwarf_tag (entry))
    {
    case DW_TAG_subprogram:
      count = assign_addresses (walk->reader, entry, NULL, scope);
      walk->n_unassigned -= count;
      return count > 0 || walk->is_thorough;
    case DW_TAG_inlined_subroutine:
      return outer->owner != NULL && outer->n_inlined < CAPSYM_MAX_INLINE_DEPTH - 1
             && assign_addresses (walk->reader, entry, outer, scope) > 0;
    case DW_TAG_call_site:
    case DW_TAG_GNU_call_site:
      if (walk->reader->folded_by_name != NULL && outer->owner != NULL)
        capsym_dwarf_reader_note_call (walk->reader, entry);
      return FALSE;
    case DW_TAG_catch_block:
    case DW_TAG_lexical_block:
    case DW_TAG_module:
    case DW_TAG_namespace:
    case DW_TAG_try_block:
      return TRUE;
    case DW_TAG_class_type:
    case DW_TAG_enumeration_type:
    case DW_TAG_interface_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
      return walk->is_thorough;
    default:
      return FALSE;
    }
}

static void
walk_children (Walk *walk, Dwarf_Die *parent, const Scope *outer, guint depth)
{
  Dwarf_Die entry;
  Scope scope;
  int result = depth < CAPSYM_MAX_DWARF_DEPTH ? dwarf_child (parent, &entry) : -1;

  for (; result == 0; result = dwarf_siblingof (&entry, &entry))
    if (visit (walk, &entry, outer, &scope))
      walk_children (walk, &entry, &scope, depth + 1);
  walk->reader->is_damaged |= result < 0;
}

void
capsym_dwarf_reader_find_inlines (CapsymDwarfReader *self, Dwarf_Die *unit)
{
  Walk walk = { self, self->addresses->len };

  const int language = dwarf_srclang (unit);

  self->has_scopes = language != DW_LANG_C && language != DW_LANG_C89 && language != DW_LANG_C99
                     && language != DW_LANG_C11 && language != DW_LANG_Go;

  /* Types are most of a unit, and only lambdas and the like have code inside one. So they are read
   * only if the first walk leaves an address without a function. */
  walk_children (&walk, unit, &(Scope){ 0 }, 0);
  walk.is_thorough = TRUE;
  if (walk.n_unassigned > 0)
    walk_children (&walk, unit, &(Scope){ 0 }, 0);
}
