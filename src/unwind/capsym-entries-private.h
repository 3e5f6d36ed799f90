/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Recognises the code of one file in which threads and coroutines begin, where no call frame
 * information says so. It stays on one thread. */
#pragma once

#include "capture/capsym-stack-private.h"
#include "files/capsym-elf-private.h"
#include "resolve/elf/capsym-extent-private.h"
#include "unwind/capsym-code-private.h"

typedef struct _CapsymEntries CapsymEntries;

/* Borrows both. */
CapsymEntries *capsym_entries_new (const CapsymElf *elf, CapsymCode *code);
void capsym_entries_free (CapsymEntries *self);

/* Whether Go built the file. */
gboolean capsym_entries_has_go (const CapsymEntries *self);

/* The code at the file's entry point, which may be empty. */
CapsymExtent capsym_entries_get_entry_point (const CapsymEntries *self);

/* Whether the address has no caller: it is at the file's entry point, or at the root of one of Go's
 * stacks. For a return address, @vaddr is that of the call. */
gboolean capsym_entries_is_outermost (const CapsymEntries *self, guint64 vaddr, gboolean is_return);

/* Whether this is where makecontext() has a coroutine return to. */
gboolean capsym_entries_is_coroutine_root (CapsymEntries *self, guint64 file_offset);

/* Whether this return address is in the C library's caller of main() or of a thread's function. It
 * takes long, so the caller keeps the answer. */
gboolean capsym_entries_is_start_code (CapsymEntries *self, guint64 file_offset);

/* Sets @function to the file offsets of the one around @file_offset, by `.eh_frame` or else by the
 * symbols. */
gboolean capsym_entries_find_function (CapsymEntries *self, guint64 file_offset,
                                       CapsymRange *function);
