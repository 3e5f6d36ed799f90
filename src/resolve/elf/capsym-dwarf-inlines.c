/* Finds the inlined calls at sampled addresses, by walking the functions of a compilation unit. */
#include "resolve/elf/capsym-dwarf-private.h"

#include "resolve/capsym-demangle-private.h"

/* A chain of abstract origins has three or four links; a much longer one is a loop. */
#define MAX_ORIGINS 16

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

static const char *
get_string (Dwarf_Die *entry, guint name)
{
  Dwarf_Attribute attribute;
  return dwarf_formstring (dwarf_attr (entry, name, &attribute));
}

/* Moves on to the entry that @entry is an instance or the definition of. */
static gboolean
follow_origin (Dwarf_Die *entry)
{
  Dwarf_Attribute attribute;

  if (dwarf_attr (entry, DW_AT_abstract_origin, &attribute) == NULL
      && dwarf_attr (entry, DW_AT_specification, &attribute) == NULL)
    return FALSE;

  /* libdw 0.188 would look for this in the wrong file. */
  if (attribute.form == DW_FORM_ref_sup4)
    attribute.form = DW_FORM_GNU_ref_alt;
  return attribute.form != DW_FORM_ref_sup8 && dwarf_formref_die (&attribute, entry) != NULL;
}

static gboolean
get_number (Dwarf_Die *entry, guint name, Dwarf_Word *number)
{
  Dwarf_Attribute attribute;
  return dwarf_formudata (dwarf_attr (entry, name, &attribute), number) == 0;
}

static const char *
get_name (CapsymDwarfReader *reader, Dwarf_Die *entry)
{
  const char *symbol = NULL, *plain = NULL;
  Dwarf_Die origin = *entry;

  for (guint n_steps = 0; n_steps < MAX_ORIGINS; n_steps++)
    {
      plain = plain != NULL ? plain : get_string (&origin, DW_AT_name);
      symbol = get_string (&origin, dwarf_hasattr (&origin, DW_AT_linkage_name)
                                        ? DW_AT_linkage_name
                                        : DW_AT_MIPS_linkage_name);
      if (symbol != NULL && capsym_symbol_is_mangled (symbol))
        break;

      /* A C function's linkage name is an internal alias. */
      symbol = NULL;
      if (!follow_origin (&origin))
        break;
    }
  if (symbol == NULL)
    return plain;

  char *name = g_hash_table_lookup (reader->names, symbol);
  if (name == NULL)
    {
      name = capsym_elf_job_dup_name (reader->job, symbol);
      g_hash_table_insert (reader->names, (gpointer)symbol, name);
    }
  return name;
}

/* The line at which the function of @entry is declared, or 0. */
static guint32
get_start_line (Dwarf_Die *entry)
{
  Dwarf_Die origin = *entry;
  Dwarf_Word line;

  for (guint n_steps = 0; n_steps < MAX_ORIGINS; n_steps++)
    {
      if (get_number (&origin, DW_AT_decl_line, &line))
        return line <= G_MAXUINT32 ? line : 0;
      if (!follow_origin (&origin))
        break;
    }
  return 0;
}

static void
describe_call (CapsymDwarfReader *reader, Dwarf_Die *entry, const Scope *outer, Scope *scope)
{
  Dwarf_Word file, line = 0;
  const char *name = get_number (entry, DW_AT_call_file, &file) && reader->files != NULL
                         ? dwarf_filesrc (reader->files, file, NULL, NULL)
                         : NULL;

  get_number (entry, DW_AT_call_line, &line);
  scope->inlined = get_name (reader, entry);
  scope->caller = capsym_module_add_line (reader->job->request->module, outer->inlined,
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
            scope->start_line = get_start_line (entry);
          if (count++ == 0 && outer != NULL)
            describe_call (reader, entry, outer, scope);
          *address = (CapsymDwarfAddress){ address->vaddr, address->range, scope->owner,
                                           scope->inlined, scope->caller,  scope->start_line };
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

  /* Types are most of a unit, and only lambdas and the like have code inside one. So they are read
   * only if the first walk leaves an address without a function. */
  walk_children (&walk, unit, &(Scope){ 0 }, 0);
  walk.is_thorough = TRUE;
  if (walk.n_unassigned > 0)
    walk_children (&walk, unit, &(Scope){ 0 }, 0);
}
