/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Begins to copy a capture on a thread while it is being indexed. What has to be left out of the
 * copy is nearly always at the end.
 *
 * The thread lends each block that it has written to the indexing, which saves reading it
 * twice. A failure only ends that: the real read or copy will run into it, and report it. */
#pragma once

#include "capture/capsym-stack-private.h"

typedef struct _CapsymHeadStart CapsymHeadStart;

/* Copies the bytes of @range to the same offsets. NULL if they are too few to be worth a thread. */
CapsymHeadStart *capsym_head_start_new (int from_fd, int to_fd, CapsymRange range);

/* Stops, frees @self, and returns the offset up to which it has copied. */
guint64 capsym_head_start_finish (CapsymHeadStart *self);

/* Returns the file's bytes from @offset on, which are valid until the next call, and sets @size to
 * at least that of the largest frame. Or NULL, from which on the caller has to read by itself.
 * @offset must lie in the bytes of the call before. */
guint8 *capsym_head_start_borrow (CapsymHeadStart *self, guint64 offset, gsize *size);

/* For an indexing that has become faster than the copy, and should not wait for it. */
void capsym_head_start_stop_lending (CapsymHeadStart *self);
