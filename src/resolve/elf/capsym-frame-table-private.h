/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The entries of `.eh_frame` and `.debug_frame`.
 *
 * The unwinder needs them for every new address, and asking a worker process each time costs too
 * much. So they are read here, with the checked cursor, and not by libdw. */
#pragma once

#include "files/capsym-elf-private.h"
#include "resolve/elf/capsym-extent-private.h"

/* With no `bytes`, it is empty. */
typedef struct
{
  const CapsymElf *elf;
  GBytes *bytes;
  guint64 vaddr;
  gboolean is_debug_frame;
  GBytes *search_table; /* from `.eh_frame_hdr`, or NULL */
  guint64 search_base;
  GArray *sorted; /* for what that does not answer, made when first needed */
} CapsymFrameTable;

/* A function's entry (FDE), with what it takes from its common entry (CIE). */
typedef struct
{
  CapsymExtent extent;
  guint64 code_factor;
  gint64 data_factor;
  guint64 return_register;
  guint8 address_encoding;
  gboolean is_signal;
  CapsymCursor common_instructions;
  CapsymCursor instructions;
} CapsymFrameEntry;

/* Both borrow @elf. */
void capsym_frame_table_init_eh_frame (CapsymFrameTable *self, const CapsymElf *elf);
void capsym_frame_table_init_debug_frame (CapsymFrameTable *self, const CapsymElf *elf);

void capsym_frame_table_clear (CapsymFrameTable *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CapsymFrameTable, capsym_frame_table_clear)

/* Returns whether an entry covers @vaddr. */
gboolean capsym_frame_table_find (CapsymFrameTable *self, guint64 vaddr, CapsymFrameEntry *entry);

/* Where the first entry after @vaddr starts, or G_MAXUINT64. */
guint64 capsym_frame_table_find_next_start (CapsymFrameTable *self, guint64 vaddr);

/* The extent of the function at @vaddr by the `.eh_frame` of @elf, which stripping leaves in. It is
 * empty if there is none. A zeroed @self is read from @elf first. */
CapsymExtent capsym_frame_table_find_extent (CapsymFrameTable *self, const CapsymElf *elf,
                                             guint64 vaddr);

/* Returns a sorted CapsymSortItem for each function: its address, its size and its entry's offset.
 */
GArray *capsym_frame_table_list (const CapsymFrameTable *self);

/* Reads an address in a DW_EH_PE encoding from @cursor, which lies in the table. */
guint64 capsym_frame_table_take_address (const CapsymFrameTable *self, CapsymCursor *cursor,
                                         guint8 encoding);
