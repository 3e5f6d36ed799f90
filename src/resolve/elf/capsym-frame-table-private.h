/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The entries of `.eh_frame` and `.debug_frame`.
 *
 * The unwinder needs them for every new address, and asking a worker process each time costs too
 * much. So they are read here, with the checked cursor, and not by libdw. */
#pragma once

#include "files/capsym-elf-private.h"
#include "resolve/elf/capsym-extent-private.h"

/* A function's entry (FDE), with what it takes from its common entry (CIE). */
typedef struct
{
  CapsymExtent extent;
  guint64 code_factor;
  gint64 data_factor;
  guint64 return_register;
  guint8 address_encoding;
  gboolean is_signal;
  gboolean has_augmentation_data;
  CapsymCursor common_instructions;
  CapsymCursor instructions;
} CapsymFrameEntry;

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

  /* The common entry that was read last, since nearly all functions share one or two. */
  gboolean has_common;
  guint64 common_offset;
  CapsymFrameEntry common;
} CapsymFrameTable;

/* Both borrow @elf. */
void capsym_frame_table_init_eh_frame (CapsymFrameTable *self, const CapsymElf *elf);
void capsym_frame_table_init_debug_frame (CapsymFrameTable *self, const CapsymElf *elf);

void capsym_frame_table_clear (CapsymFrameTable *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CapsymFrameTable, capsym_frame_table_clear)

/* Returns whether an entry covers @vaddr. */
gboolean capsym_frame_table_find (CapsymFrameTable *self, guint64 vaddr, CapsymFrameEntry *entry);

/* Reads the next function's entry in the table's own order. @offset starts at 0, and is moved on.
 */
gboolean capsym_frame_table_next (CapsymFrameTable *self, guint64 *offset, CapsymFrameEntry *entry);

/* Whether the search table leads to an entry from @offset on. A damaged entry ends the table's own
 * order before those. */
gboolean capsym_frame_table_has_more (const CapsymFrameTable *self, guint64 offset);

/* The extent of the function at @vaddr by the `.eh_frame` of @elf, which stripping leaves in. It is
 * empty if there is none. A zeroed @self is read from @elf first. */
CapsymExtent capsym_frame_table_find_extent (CapsymFrameTable *self, const CapsymElf *elf,
                                             guint64 vaddr);

/* Where the first function after @vaddr starts, or G_MAXUINT64. It takes @self and @elf in the same
 * way. */
guint64 capsym_frame_table_find_next_start (CapsymFrameTable *self, const CapsymElf *elf,
                                            guint64 vaddr);

/* Reads an address in a DW_EH_PE encoding from @cursor, which lies in the table. */
guint64 capsym_frame_table_take_address (const CapsymFrameTable *self, CapsymCursor *cursor,
                                         guint8 encoding);
