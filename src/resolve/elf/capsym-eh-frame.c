/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "resolve/elf/capsym-eh-frame-private.h"

#include "base/capsym-sort-private.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#define FORMAT_MASK 0x0f
#define BASE_MASK 0x70

/* Reads a DW_EH_PE-encoded pointer. libdw splits `.eh_frame` into entries, but has no call that
 * decodes their addresses. */
static guint64
take_encoded (const CapsymElf *elf, CapsymCursor *cursor, guint8 encoding, guint64 own_vaddr)
{
  const guint64 base = (encoding & BASE_MASK) == DW_EH_PE_pcrel ? own_vaddr : 0;

  switch (encoding & FORMAT_MASK)
    {
    case DW_EH_PE_absptr:
      return base + capsym_elf_take_word (elf, cursor);
    case DW_EH_PE_udata4:
      return base + capsym_cursor_u32 (cursor);
    case DW_EH_PE_sdata4:
      return base + (gint32)capsym_cursor_u32 (cursor);
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
      return base + capsym_cursor_u64 (cursor);
    default:
      cursor->overrun = TRUE;
      return 0;
    }
}

static CapsymCursor
cursor_at (const CapsymElf *elf, const guint8 *at, gsize size)
{
  return capsym_cursor (at, size, capsym_elf_is_swapped (elf->header.e_ident));
}

static guint8
get_address_encoding (const CapsymElf *elf, const Dwarf_CIE *cie)
{
  CapsymCursor cursor = cursor_at (elf, cie->augmentation_data, cie->augmentation_data_size);

  for (const char *letter = cie->augmentation; *letter != '\0'; letter++)
    if (*letter == 'R' || *letter == 'L' || *letter == 'P')
      {
        const guint8 encoding = capsym_cursor_u8 (&cursor);
        if (*letter == 'R')
          return cursor.overrun ? DW_EH_PE_omit : encoding;
        if (*letter == 'P')
          take_encoded (elf, &cursor, encoding, 0);
      }
  return DW_EH_PE_absptr;
}

static GBytes *
read_table (const CapsymElf *elf, guint64 *vaddr)
{
  const CapsymSection *section = capsym_elf_find_section (elf, ".eh_frame");
  GElf_Phdr index;

  if (section != NULL)
    {
      *vaddr = section->header.sh_addr;
      return capsym_elf_read_section (elf, section);
    }
  if (!capsym_elf_find_segment (elf, PT_GNU_EH_FRAME, &index))
    return NULL;

  g_autoptr (GBytes) head = capsym_elf_read_loaded (elf, index.p_vaddr, 12);
  CapsymCursor cursor = capsym_elf_cursor (elf, head);
  const guint8 *encodings = capsym_cursor_take (&cursor, 4);
  *vaddr = encodings != NULL ? take_encoded (elf, &cursor, encodings[1], index.p_vaddr + 4) : 0;
  return cursor.overrun ? NULL : capsym_elf_read_loaded (elf, *vaddr, CAPSYM_MAX_UNPACKED_SIZE);
}

static void
list_extents (const CapsymElf *elf, GBytes *table, guint64 table_vaddr, GArray *extents)
{
  g_autoptr (GHashTable) encodings = g_hash_table_new (NULL, NULL);
  Elf_Data data = { (gpointer)g_bytes_get_data (table, NULL), ELF_T_BYTE, EV_CURRENT,
                    g_bytes_get_size (table) };
  Dwarf_CFI_Entry entry;
  gpointer encoding;

  for (Dwarf_Off offset = 0, next;
       dwarf_next_cfi (elf->header.e_ident, &data, true, offset, &next, &entry) == 0; offset = next)
    if (dwarf_cfi_cie_p (&entry))
      g_hash_table_insert (encodings, GSIZE_TO_POINTER (offset),
                           GUINT_TO_POINTER (get_address_encoding (elf, &entry.cie)));
    else if (entry.fde.end > entry.fde.start
             && g_hash_table_lookup_extended (encodings, GSIZE_TO_POINTER (entry.fde.CIE_pointer),
                                              NULL, &encoding))
      {
        CapsymCursor cursor = cursor_at (elf, entry.fde.start, entry.fde.end - entry.fde.start);
        const guint64 own_vaddr = table_vaddr + (entry.fde.start - (const guint8 *)data.d_buf);
        const guint64 vaddr = take_encoded (elf, &cursor, GPOINTER_TO_UINT (encoding), own_vaddr);
        const guint64 size
            = take_encoded (elf, &cursor, GPOINTER_TO_UINT (encoding) & FORMAT_MASK, 0);
        const CapsymSortItem extent
            = { capsym_elf_get_word_size (elf) == 4 ? (guint32)vaddr : vaddr, size };
        if (!cursor.overrun && extent.key > 0 && size > 0 && size <= G_MAXUINT32)
          g_array_append_val (extents, extent);
      }
}

GArray *
capsym_eh_frame_read_extents (const CapsymElf *elf)
{
  g_autoptr (GArray) keyed = g_array_new (FALSE, FALSE, sizeof (CapsymSortItem));
  guint64 table_vaddr = 0;
  g_autoptr (GBytes) table = elf != NULL ? read_table (elf, &table_vaddr) : NULL;

  if (table != NULL)
    list_extents (elf, table, table_vaddr, keyed);
  capsym_sort_items ((CapsymSortItem *)keyed->data, keyed->len);

  GArray *extents = g_array_sized_new (FALSE, FALSE, sizeof (CapsymExtent), keyed->len);
  for (guint i = 0; i < keyed->len; i++)
    {
      const CapsymSortItem *item = &g_array_index (keyed, CapsymSortItem, i);
      const CapsymExtent extent = { item->key, item->value };
      g_array_append_val (extents, extent);
    }
  return extents;
}

const CapsymExtent *
capsym_extents_find (GArray *extents, guint64 vaddr)
{
  const CapsymExtent *extent = capsym_array_find_floor (extents, vaddr);
  return extent != NULL && vaddr - extent->vaddr < extent->size ? extent : NULL;
}

const CapsymExtent *
capsym_extents_find_next (GArray *extents, guint64 vaddr)
{
  const gsize index
      = capsym_count_up_to (extents->data, extents->len, sizeof (CapsymExtent), vaddr);
  return index < extents->len ? &g_array_index (extents, CapsymExtent, index) : NULL;
}
