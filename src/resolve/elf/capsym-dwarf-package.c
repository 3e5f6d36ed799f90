/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "resolve/elf/capsym-dwarf-reader-private.h"

/* The columns of `.debug_cu_index`. Before DWARF 5, column 8 was for macros. */
#define COLUMN_INFO 1
#define COLUMN_ABBREV 3
#define COLUMN_STR_OFFSETS 6
#define COLUMN_RNGLISTS 8

#define OLD_INDEX_VERSION 2
#define STR_OFFSETS_HEADER_SIZE 8

struct _CapsymDwarfPackage
{
  CapsymElf *elf;
  CapsymDwarf *all;
  GBytes *index;
  gboolean is_dwarf_5;
  guint32 n_columns, n_rows, n_slots;
  CapsymCursor ids, rows, columns, offsets, sizes;
};

void
capsym_dwarf_package_free (CapsymDwarfPackage *self)
{
  g_clear_pointer (&self->all, capsym_dwarf_free);
  g_clear_pointer (&self->index, g_bytes_unref);
  g_clear_pointer (&self->elf, capsym_elf_free);
  g_free (self);
}

static guint32
get_cell (CapsymCursor table, guint64 index)
{
  capsym_cursor_take_array (&table, index, 4);
  return capsym_cursor_u32 (&table);
}

static gboolean
read_index (CapsymDwarfPackage *self)
{
  CapsymCursor cursor = capsym_elf_cursor (self->elf, self->index);

  self->is_dwarf_5 = capsym_cursor_u32 (&cursor) != OLD_INDEX_VERSION;
  self->n_columns = capsym_cursor_u32 (&cursor);
  self->n_rows = capsym_cursor_u32 (&cursor);
  self->n_slots = capsym_cursor_u32 (&cursor);
  self->ids = capsym_cursor_take_part (&cursor, self->n_slots, 8);
  self->rows = capsym_cursor_take_part (&cursor, self->n_slots, 4);
  self->columns = capsym_cursor_take_part (&cursor, self->n_columns, 4);
  self->offsets = capsym_cursor_take_part (&cursor, (guint64)self->n_rows * self->n_columns, 4);
  self->sizes = capsym_cursor_take_part (&cursor, (guint64)self->n_rows * self->n_columns, 4);
  return !cursor.overrun;
}

/* Rows count from 1; 0 means none. */
static guint32
find_row (const CapsymDwarfPackage *self, guint64 unit_id)
{
  const guint64 mask = self->n_slots - 1, step = (unit_id >> 32 & mask) | 1;

  for (guint64 slot = unit_id & mask, n = 0; n < self->n_slots; slot = (slot + step) & mask, n++)
    {
      CapsymCursor id = self->ids;
      const guint32 row = get_cell (self->rows, slot);
      capsym_cursor_take_array (&id, slot, 8);
      if (row == 0 || capsym_cursor_u64 (&id) == unit_id)
        return row <= self->n_rows ? row : 0;
    }
  return 0;
}

CapsymDwarfPackage *
capsym_dwarf_package_new (CapsymFile *file, guint64 unit_id)
{
  CapsymDwarfPackage *self = g_new0 (CapsymDwarfPackage, 1);

  self->elf = capsym_elf_open (file, NULL);
  if (self->elf != NULL)
    self->index = capsym_elf_read_unpacked (
        self->elf, capsym_elf_find_debug_section (self->elf, "cu_index"), CAPSYM_MAX_UNPACKED_SIZE);
  if (self->index != NULL && read_index (self) && find_row (self, unit_id) != 0)
    self->all = capsym_dwarf_new (self->elf, TRUE, 1, NULL);
  if (self->all == NULL)
    g_clear_pointer (&self, capsym_dwarf_package_free);
  return self;
}

static CapsymCursor
get_contribution (const CapsymDwarfPackage *self, guint32 row, guint32 column,
                  CapsymLineSection kind)
{
  CapsymCursor section = self->all->sections[kind];

  for (guint32 i = 0; i < self->n_columns; i++)
    if (get_cell (self->columns, i) == column)
      {
        const guint64 cell = (guint64)(row - 1) * self->n_columns + i;
        capsym_cursor_take (&section, get_cell (self->offsets, cell));
        return capsym_cursor_take_part (&section, get_cell (self->sizes, cell), 1);
      }
  return capsym_cursor_take_part (&section, 0, 1);
}

/* Copies only the strings that this unit uses: a package has one string section for all its units,
 * too large to copy for each. */
static void
copy_strings (const CapsymDwarfPackage *self, CapsymCursor old_offsets, GString *offsets,
              GString *strings)
{
  const CapsymCursor all = self->all->sections[CAPSYM_DEBUG_STR];
  const guint8 *header
      = self->is_dwarf_5 ? capsym_cursor_take (&old_offsets, STR_OFFSETS_HEADER_SIZE) : NULL;

  if (header != NULL)
    g_string_append_len (offsets, (const char *)header, STR_OFFSETS_HEADER_SIZE);
  while (old_offsets.left > 0 && strings->len <= MIN (2 * (guint64)all.left, G_MAXINT32))
    {
      const guint32 offset = all.swap ? GUINT32_SWAP_LE_BE (strings->len) : strings->len;
      CapsymCursor cursor = all;
      capsym_cursor_take (&cursor, capsym_cursor_u32 (&old_offsets));

      const char *string = capsym_cursor_string (&cursor);
      g_string_append_len (strings, string, (gssize)strlen (string) + 1);
      g_string_append_len (offsets, (const char *)&offset, sizeof offset);
    }
}

CapsymDwarf *
capsym_dwarf_package_extract (const CapsymDwarfPackage *self, guint64 unit_id)
{
  const guint32 row = find_row (self, unit_id);
  if (row == 0)
    return NULL;

  g_autoptr (GString) offsets = g_string_new (NULL);
  g_autoptr (GString) strings = g_string_new (NULL);
  copy_strings (self, get_contribution (self, row, COLUMN_STR_OFFSETS, CAPSYM_DEBUG_STR_OFFSETS),
                offsets, strings);

  CapsymCursor sections[CAPSYM_N_LINE_SECTIONS] = {
    [CAPSYM_DEBUG_INFO] = get_contribution (self, row, COLUMN_INFO, CAPSYM_DEBUG_INFO),
    [CAPSYM_DEBUG_ABBREV] = get_contribution (self, row, COLUMN_ABBREV, CAPSYM_DEBUG_ABBREV),
    [CAPSYM_DEBUG_STR] = capsym_cursor (strings->str, strings->len, FALSE),
    [CAPSYM_DEBUG_STR_OFFSETS] = capsym_cursor (offsets->str, offsets->len, FALSE),
  };
  if (self->is_dwarf_5)
    sections[CAPSYM_DEBUG_RNGLISTS]
        = get_contribution (self, row, COLUMN_RNGLISTS, CAPSYM_DEBUG_RNGLISTS);
  return capsym_dwarf_new_from_sections (self->elf, sections);
}
