/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "resolve/elf/capsym-frame-table-private.h"

#include "base/capsym-sort-private.h"
#include "files/capsym-unpack-private.h"

#include <dwarf.h>

#define FORMAT_MASK 0x0f
#define LONG_LENGTH 0xffffffff
#define MAX_AUGMENTATION_LENGTH 16

/* What every linker writes: two 32-bit distances from the header for each function. */
#define SEARCH_TABLE_ENCODING (DW_EH_PE_datarel | DW_EH_PE_sdata4)
#define SEARCH_ROW_SIZE 8
#define MAX_SEARCH_HEADER_SIZE 20

static guint64
take_number (const CapsymElf *elf, CapsymCursor *cursor, guint8 encoding)
{
  switch (encoding & FORMAT_MASK)
    {
    case DW_EH_PE_absptr:
      return capsym_elf_take_word (elf, cursor);
    case DW_EH_PE_uleb128:
    case DW_EH_PE_sleb128:
      return capsym_cursor_leb128 (cursor, encoding & DW_EH_PE_signed);
    case DW_EH_PE_udata2:
      return capsym_cursor_u16 (cursor);
    case DW_EH_PE_sdata2:
      return (gint16)capsym_cursor_u16 (cursor);
    case DW_EH_PE_udata4:
      return capsym_cursor_u32 (cursor);
    case DW_EH_PE_sdata4:
      return (gint32)capsym_cursor_u32 (cursor);
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
      return capsym_cursor_u64 (cursor);
    default:
      capsym_cursor_take (cursor, G_MAXUINT64);
      return 0;
    }
}

static guint64
take_address (const CapsymElf *elf, CapsymCursor *cursor, guint8 encoding, guint64 own_vaddr)
{
  const guint base = encoding & ~FORMAT_MASK;
  const guint64 vaddr
      = take_number (elf, cursor, encoding) + (base == DW_EH_PE_pcrel ? own_vaddr : 0);

  if (base != DW_EH_PE_pcrel && base != DW_EH_PE_absptr)
    capsym_cursor_take (cursor, G_MAXUINT64);
  return capsym_elf_get_word_size (elf) == 4 ? (guint32)vaddr : vaddr;
}

static guint64
get_offset (const CapsymFrameTable *self, const CapsymCursor *cursor)
{
  return cursor->at - (const guint8 *)g_bytes_get_data (self->bytes, NULL);
}

guint64
capsym_frame_table_take_address (const CapsymFrameTable *self, CapsymCursor *cursor,
                                 guint8 encoding)
{
  return cursor->overrun
             ? 0
             : take_address (self->elf, cursor, encoding, self->vaddr + get_offset (self, cursor));
}

/* Returns the address of `.eh_frame` by the header, or 0. */
static guint64
read_search_table (CapsymFrameTable *self)
{
  GElf_Phdr segment;

  if (!capsym_elf_find_segment (self->elf, PT_GNU_EH_FRAME, &segment))
    return 0;

  g_autoptr (GBytes) head
      = capsym_elf_read_loaded (self->elf, segment.p_vaddr, MAX_SEARCH_HEADER_SIZE);
  CapsymCursor cursor = capsym_elf_cursor (self->elf, head);
  const gsize head_size = cursor.left;
  const guint8 version = capsym_cursor_u8 (&cursor), address_encoding = capsym_cursor_u8 (&cursor),
               count_encoding = capsym_cursor_u8 (&cursor), encoding = capsym_cursor_u8 (&cursor);
  const guint64 vaddr = take_address (self->elf, &cursor, address_encoding, segment.p_vaddr + 4);

  if (cursor.overrun || version != 1)
    return 0;

  const guint64 count = take_number (self->elf, &cursor, count_encoding);

  self->search_base = segment.p_vaddr;
  if (!cursor.overrun && encoding == SEARCH_TABLE_ENCODING && count > 0 && count <= G_MAXUINT32)
    self->search_table = capsym_elf_read_loaded (
        self->elf, segment.p_vaddr + (head_size - cursor.left), count * SEARCH_ROW_SIZE);
  return vaddr;
}

void
capsym_frame_table_init_eh_frame (CapsymFrameTable *self, const CapsymElf *elf)
{
  const CapsymSection *section = capsym_elf_find_section (elf, ".eh_frame");

  *self = (CapsymFrameTable){ elf };

  const guint64 stated_vaddr = read_search_table (self);

  /* A tool that rewrites programs may leave an old section behind. The loader's table is in force.
   */
  if (section != NULL && (stated_vaddr == 0 || stated_vaddr == section->header.sh_addr))
    {
      self->vaddr = section->header.sh_addr;
      self->bytes = capsym_elf_read_section (elf, section);
    }
  else if (stated_vaddr != 0)
    {
      self->vaddr = stated_vaddr;
      self->bytes = capsym_elf_read_loaded (elf, stated_vaddr, CAPSYM_MAX_UNPACKED_SIZE);
    }
}

void
capsym_frame_table_init_debug_frame (CapsymFrameTable *self, const CapsymElf *elf)
{
  *self = (CapsymFrameTable){ elf,
                              capsym_elf_read_unpacked (
                                  elf, capsym_elf_find_debug_section (elf, "frame"),
                                  CAPSYM_MAX_UNPACKED_SIZE),
                              .is_debug_frame = TRUE };
}

void
capsym_frame_table_clear (CapsymFrameTable *self)
{
  g_clear_pointer (&self->bytes, g_bytes_unref);
  g_clear_pointer (&self->search_table, g_bytes_unref);
  g_clear_pointer (&self->sorted, g_array_unref);
}

/* An entry of either kind. */
typedef struct
{
  CapsymCursor body;
  gboolean is_common;
  guint64 common_offset; /* unless it is one */
  guint64 end;
} RawEntry;

/* FALSE at the end of the table. */
static gboolean
split_entry (const CapsymFrameTable *self, guint64 offset, RawEntry *raw)
{
  CapsymCursor cursor = capsym_elf_cursor (self->elf, self->bytes);

  capsym_cursor_take (&cursor, offset);

  const guint32 short_length = capsym_cursor_u32 (&cursor);
  const gboolean is_long = short_length == LONG_LENGTH;

  raw->body
      = capsym_cursor_take_part (&cursor, is_long ? capsym_cursor_u64 (&cursor) : short_length, 1);
  if (cursor.overrun || short_length == 0)
    return FALSE;

  const guint64 id_offset = get_offset (self, &raw->body);
  const gboolean has_long_id = is_long && self->is_debug_frame;
  const guint64 id = has_long_id ? capsym_cursor_u64 (&raw->body) : capsym_cursor_u32 (&raw->body);

  raw->is_common = id == (!self->is_debug_frame ? 0 : has_long_id ? G_MAXUINT64 : G_MAXUINT32);
  raw->common_offset = self->is_debug_frame ? id : id_offset - id;
  raw->end = get_offset (self, &cursor);
  return TRUE;
}

/* A letter that is not known hides the data of those after it. */
static gboolean
read_augmentation (const CapsymElf *elf, const char *letters, CapsymCursor data,
                   CapsymFrameEntry *entry)
{
  for (const char *letter = letters; *letter != '\0'; letter++)
    if (*letter == 'R')
      entry->address_encoding = capsym_cursor_u8 (&data);
    else if (*letter == 'L')
      capsym_cursor_u8 (&data);
    else if (*letter == 'P')
      take_number (elf, &data, capsym_cursor_u8 (&data));
    else if (*letter == 'S')
      entry->is_signal = TRUE;
    else if (*letter != 'B' && *letter != 'G')
      return strchr (letter, 'R') == NULL;
  return !data.overrun;
}

static gboolean
read_common (const CapsymFrameTable *self, guint64 offset, CapsymFrameEntry *entry)
{
  RawEntry raw;

  if (!split_entry (self, offset, &raw) || !raw.is_common)
    return FALSE;

  CapsymCursor *body = &raw.body;
  const guint8 version = capsym_cursor_u8 (body);
  CapsymCursor text = capsym_cursor (body->at, MIN (body->left, MAX_AUGMENTATION_LENGTH), FALSE);
  const char *letters = capsym_cursor_string (&text);

  capsym_cursor_take (body, strlen (letters) + 1);
  if (text.overrun || (version != 1 && version != 3 && version != 4)
      || (version == 4
          && (capsym_cursor_u8 (body) != capsym_elf_get_word_size (self->elf)
              || capsym_cursor_u8 (body) != 0)))
    return FALSE;

  *entry = (CapsymFrameEntry){ .code_factor = capsym_cursor_leb128 (body, FALSE) };
  entry->data_factor = (gint64)capsym_cursor_leb128 (body, TRUE);
  entry->return_register
      = version == 1 ? capsym_cursor_u8 (body) : capsym_cursor_leb128 (body, FALSE);

  const gboolean has_data = entry->has_augmentation_data = *letters == 'z';
  const CapsymCursor data
      = capsym_cursor_take_part (body, has_data ? capsym_cursor_leb128 (body, FALSE) : 0, 1);

  entry->common_instructions = *body;
  return !body->overrun && (has_data || *letters == '\0' || g_str_equal (letters, "S"))
         && read_augmentation (self->elf, letters + has_data, data, entry);
}

static gboolean
read_function (CapsymFrameTable *self, RawEntry *raw, CapsymFrameEntry *entry)
{
  CapsymCursor *body = &raw->body;

  if (raw->is_common)
    return FALSE;
  if (!self->has_common || self->common_offset != raw->common_offset)
    self->has_common = read_common (self, self->common_offset = raw->common_offset, &self->common);
  if (!self->has_common)
    return FALSE;

  *entry = self->common;
  entry->extent.vaddr = capsym_frame_table_take_address (self, body, entry->address_encoding);
  entry->extent.size = take_number (self->elf, body, entry->address_encoding);
  capsym_cursor_take (body, entry->has_augmentation_data ? capsym_cursor_leb128 (body, FALSE) : 0);
  entry->instructions = *body;

  /* The entries of code that the linker dropped are at address 0. */
  return !body->overrun && entry->extent.vaddr > 0 && entry->extent.size > 0
         && entry->extent.size <= G_MAXUINT32;
}

gboolean
capsym_frame_table_next (CapsymFrameTable *self, guint64 *offset, CapsymFrameEntry *entry)
{
  RawEntry raw;

  while (split_entry (self, *offset, &raw))
    {
      *offset = raw.end;
      if (read_function (self, &raw, entry))
        return TRUE;
    }
  return FALSE;
}

/* @rows has a row at @index. */
static inline guint64
read_search_row (const CapsymFrameTable *self, CapsymCursor rows, gsize index, guint column)
{
  CapsymCursor cell = capsym_cursor (rows.at + index * SEARCH_ROW_SIZE + column * sizeof (gint32),
                                     sizeof (gint32), rows.swap);
  const guint64 vaddr = self->search_base + (gint32)capsym_cursor_u32 (&cell);

  return capsym_elf_get_word_size (self->elf) == 4 ? (guint32)vaddr : vaddr;
}

gboolean
capsym_frame_table_has_more (const CapsymFrameTable *self, guint64 offset)
{
  const CapsymCursor rows = capsym_elf_cursor (self->elf, self->search_table);

  for (gsize i = 0; i < rows.left / SEARCH_ROW_SIZE; i++)
    if (read_search_row (self, rows, i, 1) - self->vaddr >= offset)
      return TRUE;
  return FALSE;
}

static gboolean
read_at (CapsymFrameTable *self, guint64 offset, CapsymFrameEntry *entry)
{
  RawEntry raw;

  return split_entry (self, offset, &raw) && read_function (self, &raw, entry);
}

/* How many rows of the search table start at or before @vaddr. */
static gsize
count_rows_up_to (const CapsymFrameTable *self, CapsymCursor rows, guint64 vaddr)
{
  gsize n_before = 0;

  /* Without a branch, as in capsym_count_up_to(). */
  for (gsize n_left = rows.left / SEARCH_ROW_SIZE; n_left > 0; n_left /= 2)
    n_before += -(gsize)(read_search_row (self, rows, n_before + n_left / 2, 0) <= vaddr)
                & (n_left - n_left / 2);
  return n_before;
}

/* A CapsymSortItem for each function: its address, its size and its entry's offset. */
static const GArray *
get_sorted (CapsymFrameTable *self)
{
  CapsymFrameEntry entry;
  RawEntry raw;

  if (self->sorted != NULL)
    return self->sorted;

  self->sorted = g_array_new (FALSE, FALSE, sizeof (CapsymSortItem));
  for (guint64 offset = 0; split_entry (self, offset, &raw); offset = raw.end)
    if (read_function (self, &raw, &entry))
      g_array_append_vals (self->sorted,
                           &(CapsymSortItem){ entry.extent.vaddr, entry.extent.size, offset }, 1);
  capsym_sort_items ((CapsymSortItem *)self->sorted->data, self->sorted->len);
  return self->sorted;
}

gboolean
capsym_frame_table_find (CapsymFrameTable *self, guint64 vaddr, CapsymFrameEntry *entry)
{
  if (self->search_table != NULL)
    {
      const CapsymCursor rows = capsym_elf_cursor (self->elf, self->search_table);
      const gsize n_before = count_rows_up_to (self, rows, vaddr);

      if (n_before == 0)
        return FALSE;
      if (read_at (self, read_search_row (self, rows, n_before - 1, 1) - self->vaddr, entry))
        return capsym_extent_contains (entry->extent, vaddr);
    }

  /* lld writes one row for each address, so an empty function's row may hide the next function. */
  const CapsymSortItem *item = capsym_array_find_floor (get_sorted (self), vaddr);

  return item != NULL && read_at (self, item->extra, entry)
         && capsym_extent_contains (entry->extent, vaddr);
}

static CapsymFrameTable *
load_once (CapsymFrameTable *self, const CapsymElf *elf)
{
  if (self->elf == NULL)
    capsym_frame_table_init_eh_frame (self, elf);
  return self;
}

CapsymExtent
capsym_frame_table_find_extent (CapsymFrameTable *self, const CapsymElf *elf, guint64 vaddr)
{
  CapsymFrameEntry entry;

  return elf != NULL && capsym_frame_table_find (load_once (self, elf), vaddr, &entry)
             ? entry.extent
             : (CapsymExtent){ 0 };
}

/* Not by the search table: a function that it lacks would get the name of the symbol before it. */
guint64
capsym_frame_table_find_next_start (CapsymFrameTable *self, const CapsymElf *elf, guint64 vaddr)
{
  return elf != NULL ? capsym_array_find_next_key (get_sorted (load_once (self, elf)), vaddr)
                     : G_MAXUINT64;
}
