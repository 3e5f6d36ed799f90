/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The files of a flight recording: for `c.syscap` they are `c.1.syscap`, `c.2.syscap` and so on.
 * The numbers go on from the highest that is there, so no file is ever replaced. */
#pragma once

#include "capture/capsym-output-private.h"

typedef struct _CapsymNumberedFiles CapsymNumberedFiles;

/* Fails if no such file can be made. @max_files is 0 for no limit. */
CapsymNumberedFiles *capsym_numbered_files_new (const char *path, guint max_files, GError **error);
void capsym_numbered_files_free (CapsymNumberedFiles *self);

/* The path of the next file, which is free at the time of the call. */
char *capsym_numbered_files_dup_next_path (CapsymNumberedFiles *self);

/* Publishes @output, which is for that path, and deletes the oldest of the files that were
 * published here if they are too many. */
gboolean capsym_numbered_files_publish (CapsymNumberedFiles *self, CapsymOutput *output,
                                        const char *path, GError **error);
