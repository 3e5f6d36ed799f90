/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Private copies of files, which outlast any change to the original and keep no mount busy. They
 * all lie in one nameless file in the temporary folder, so they cost one descriptor and vanish with
 * the process. Any thread may use it. */
#pragma once

#include "files/capsym-file-private.h"

typedef struct _CapsymFileCopies CapsymFileCopies;

/* @budget is cut to half of the temporary folder's free space. */
CapsymFileCopies *capsym_file_copies_new (guint64 budget);
void capsym_file_copies_free (CapsymFileCopies *self);

/* Copies the first `size` bytes of @file, sharing blocks where the file system can. NULL if it is
 * past the budget, cannot be copied or is cancelled. */
CapsymFile *capsym_file_copies_add (CapsymFileCopies *self, const CapsymFile *file,
                                    GCancellable *cancellable);
