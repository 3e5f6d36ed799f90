/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Source lines from DWARF: finds the compilation units that were sampled, and reads each once. */
#include "resolve/elf/capsym-dwarf-reader-private.h"

#include "base/capsym-sort-private.h"
#include "files/capsym-debug-link-private.h"
#include "resolve/elf/capsym-extent-private.h"

#define LONG_LENGTH 0xffffffff

typedef struct
{
  CapsymDwarfReader reader;
  CapsymDwarf *dwarf;
  gboolean lacks_shared_file;
  guint8 *is_taken; /* for each of the job's addresses, whether a unit has it */
  guint n_left;
} LinePass;

/* The first reason is kept. */
static void
set_lines_problem (const CapsymElfJob *job, const char *reason)
{
  CapsymModule *module = job->module;
  if (module->lines_problem == NULL)
    module->lines_problem = capsym_module_intern (module, reason);
}

static GArray *
list_code (const CapsymElf *elf)
{
  GArray *extents = g_array_new (FALSE, FALSE, sizeof (CapsymExtent));
  const CapsymSection *section;

  for (guint i = 1; (section = capsym_elf_get_section (elf, i)) != NULL; i++)
    if ((section->header.sh_flags & SHF_EXECINSTR) && section->header.sh_size > 0)
      g_array_append_vals (extents,
                           &(CapsymExtent){ section->header.sh_addr, section->header.sh_size }, 1);
  g_array_sort (extents, capsym_compare_keys);
  return extents;
}

static void
take_addresses (LinePass *lines, Dwarf_Die *unit)
{
  const GArray *all = lines->reader.job->addresses;
  Dwarf_Addr base, start, end;
  ptrdiff_t next = 0;

  g_array_set_size (lines->reader.addresses, 0);
  while ((next = dwarf_ranges (unit, next, &base, &start, &end)) > 0)
    {
      if (!capsym_dwarf_reader_is_code (&lines->reader, start))
        continue;
      for (guint i = capsym_elf_addresses_find (all, start);
           i < all->len && g_array_index (all, CapsymElfAddress, i).vaddr < end; i++)
        if (!lines->is_taken[i])
          {
            const CapsymElfAddress *address = &g_array_index (all, CapsymElfAddress, i);
            g_array_append_vals (lines->reader.addresses,
                                 &(CapsymDwarfAddress){ address->vaddr, address->range }, 1);
            lines->is_taken[i] = TRUE;
            lines->n_left--;
          }
    }
  lines->reader.is_damaged |= next < 0;
  g_array_sort (lines->reader.addresses, capsym_compare_keys);
}

/* A line table's size is limited because libdw needs many times as much memory to parse it. */
static gboolean
has_usable_line_table (const LinePass *lines, Dwarf_Die *unit)
{
  CapsymCursor cursor = lines->dwarf->sections[CAPSYM_DEBUG_LINE];
  Dwarf_Attribute attribute;
  Dwarf_Word offset;

  if (dwarf_formudata (dwarf_attr (unit, DW_AT_stmt_list, &attribute), &offset) != 0)
    return FALSE;
  capsym_cursor_take (&cursor, offset);
  const guint32 length = capsym_cursor_u32 (&cursor);
  return (length == LONG_LENGTH ? capsym_cursor_u64 (&cursor) : length)
         <= CAPSYM_MAX_LINE_TABLE_SIZE;
}

static void
find_inlines (LinePass *lines, Dwarf_Die *unit)
{
  g_autoptr (GError) error = NULL;
  guint8 type = DW_UT_compile;
  Dwarf_Die split;

  dwarf_cu_info (unit->cu, NULL, &type, NULL, NULL, NULL, NULL, NULL);
  if (type == DW_UT_skeleton
      && capsym_dwarf_reader_find_split_unit (&lines->reader, unit, &split, &error))
    unit = &split;
  if (error != NULL)
    set_lines_problem (lines->reader.job, error->message);
  capsym_dwarf_reader_find_inlines (&lines->reader, unit);
}

static const CapsymLine *
add_line (LinePass *lines, Dwarf_Die *unit, const CapsymDwarfAddress *address)
{
  CapsymDwarfReader *reader = &lines->reader;
  const CapsymFoldedCode *folded
      = reader->folded_by_name != NULL
            ? g_hash_table_lookup (reader->job->folded, address->range->function)
            : NULL;
  int number = 0;

  if (folded != NULL && folded->has_mixed_lines)
    return NULL;

  /* libdw sorts the rows of dropped code in among the real ones. */
  Dwarf_Line *row = reader->files != NULL && address->vaddr >= reader->discarded_end
                        ? dwarf_getsrc_die (unit, address->vaddr)
                        : NULL;
  const char *path = row != NULL && dwarf_lineno (row, &number) == 0
                         ? capsym_dwarf_reader_get_path (reader, dwarf_linesrc (row, NULL, NULL))
                         : NULL;
  return path != NULL || address->caller != NULL
             ? capsym_module_add_line (reader->job->module, address->inlined, path, number,
                                       address->caller, address->start_line)
             : NULL;
}

static void
read_unit (LinePass *lines, Dwarf_Die *unit)
{
  CapsymDwarfReader *reader = &lines->reader;
  Dwarf_Attribute attribute;

  take_addresses (lines, unit);
  if (reader->addresses->len == 0)
    return;

  g_hash_table_remove_all (reader->paths);
  reader->folder = dwarf_formstring (dwarf_attr (unit, DW_AT_comp_dir, &attribute));
  reader->discarded_end = 0;
  if (!has_usable_line_table (lines, unit) || dwarf_getsrcfiles (unit, &reader->files, NULL) != 0)
    {
      reader->files = NULL;
      set_lines_problem (reader->job,
                         N_ ("a line table is missing, damaged or larger than the limit"));
    }
  if (!lines->lacks_shared_file)
    find_inlines (lines, unit);
  for (guint i = 0; i < reader->addresses->len; i++)
    {
      const CapsymDwarfAddress *address = &g_array_index (reader->addresses, CapsymDwarfAddress, i);
      const CapsymLine *line = add_line (lines, unit, address);

      if (line != NULL && address->callee != NULL)
        {
          CapsymLine call = *line;

          call.callee = address->callee;
          line = capsym_module_share_line (reader->job->module, call);
        }
      address->range->line = line;
    }
}

/* `.debug_aranges` tells which units were sampled without their abbreviations being parsed. Returns
 * the set of the offsets of the units that it lists, and adds the sampled ones to @sampled. */
static GHashTable *
read_aranges (const LinePass *lines, GHashTable *sampled)
{
  const GArray *addresses = lines->reader.job->addresses;
  GHashTable *listed = g_hash_table_new (NULL, NULL);
  Dwarf_Aranges *index;
  size_t count = 0;

  if (dwarf_getaranges (lines->dwarf->dwarf, &index, &count) != 0)
    return listed;
  for (size_t i = 0; i < count; i++)
    {
      Dwarf_Addr start;
      Dwarf_Word size;
      Dwarf_Off offset;
      if (dwarf_getarangeinfo (dwarf_onearange (index, i), &start, &size, &offset) != 0)
        continue;

      const guint first = capsym_elf_addresses_find (addresses, start);
      g_hash_table_add (listed, GSIZE_TO_POINTER (offset));
      if (first < addresses->len
          && g_array_index (addresses, CapsymElfAddress, first).vaddr - start < size)
        g_hash_table_add (sampled, GSIZE_TO_POINTER (offset));
    }
  return listed;
}

/* clang writes no `.debug_aranges`, so a program may have both listed and unlisted units. */
static void
read_units (LinePass *lines)
{
  g_autoptr (GHashTable) sampled = g_hash_table_new (NULL, NULL);
  g_autoptr (GHashTable) listed = read_aranges (lines, sampled);
  Dwarf_CU *unit = NULL;
  Dwarf_Die entry;
  guint8 type;
  int result = 0;

  while (lines->n_left > 0
         && (result = dwarf_get_units (lines->dwarf->dwarf, unit, &unit, NULL, &type, &entry, NULL))
                == 0)
    {
      gconstpointer offset = GSIZE_TO_POINTER (dwarf_dieoffset (&entry));
      if ((type == DW_UT_compile || type == DW_UT_skeleton)
          && (g_hash_table_contains (sampled, offset) || !g_hash_table_contains (listed, offset)))
        read_unit (lines, &entry);
      lines->reader.is_damaged |= entry.addr == NULL;
    }
  if (result < 0 || lines->reader.is_damaged)
    set_lines_problem (lines->reader.job, N_ ("some of the debug information is damaged"));
}

/* Opens the DWARF that dwz moved to a shared file. If @elf links to none, NULL and no error. */
static CapsymDwarf *
open_shared (const CapsymElfJob *job, const CapsymElf *elf, GError **error)
{
  g_auto (CapsymDebugLink) link = { 0 };
  if (!capsym_debug_link_init_shared (&link, elf))
    return NULL;

  if (job->shared != NULL)
    return capsym_dwarf_new (job->shared, FALSE, job->n_threads, error);
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
               N_ ("inlined frames are in “%s”, which is missing, damaged or of another build"),
               link.name != NULL ? link.name : link.build_id);
  return NULL;
}

void
capsym_elf_job_add_lines (CapsymElfJob *self, const CapsymElf *elf)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (CapsymDwarf) shared = NULL;
  g_autoptr (CapsymDwarf) dwarf = capsym_dwarf_new (elf, FALSE, self->n_threads, &error);

  if (dwarf != NULL && (shared = open_shared (self, elf, &error)) != NULL)
    dwarf_setalt (dwarf->dwarf, shared->dwarf);
  if (error != NULL)
    set_lines_problem (self, error->message);
  if (dwarf == NULL)
    return;

  g_autoptr (GArray) code = list_code (elf);
  g_autoptr (GArray) addresses = g_array_new (FALSE, FALSE, sizeof (CapsymDwarfAddress));
  g_autoptr (GHashTable) names = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  g_autoptr (GHashTable) paths = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  g_autofree guint8 *is_taken = g_new0 (guint8, self->addresses->len);
  LinePass lines
      = { { .job = self, .code = code, .names = names, .addresses = addresses, .paths = paths },
          dwarf,
          error != NULL,
          is_taken,
          self->addresses->len };
  capsym_dwarf_reader_check_folded (&lines.reader, dwarf->dwarf);
  read_units (&lines);
  g_clear_pointer (&lines.reader.folded_by_name, g_hash_table_unref);
  g_clear_pointer (&lines.reader.package, capsym_dwarf_package_free);
}
