/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A file that appears under its name all at once. Until then it has no name, so a failure or a
 * kill leaves nothing behind and whatever was there is untouched. */
#pragma once

#include "base/capsym-stream-private.h"

#include <sys/stat.h>

typedef struct _CapsymOutput CapsymOutput;

/* Fails with G_IO_ERROR_EXISTS unless @replace. The file gets mode 0600 and, under sudo, the
 * owner who ran sudo. A symbolic link at @path is followed. A program or a live recording is never
 * replaced: that is checked here, and again by capsym_output_publish(). */
CapsymOutput *capsym_output_new_plain (const char *path, gboolean replace, GError **error);

/* The same for a capture. Publishing compresses it if @path ends in `.gz` or `.zst`, and sends it
 * to standard output if @path is `-`. The descriptor always has the plain bytes. */
CapsymOutput *capsym_output_new (const char *path, gboolean replace, GError **error);
void capsym_output_free (CapsymOutput *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymOutput, capsym_output_free)

int capsym_output_get_fd (const CapsymOutput *self);

/* Overrides what the path says. */
void capsym_output_set_compression (CapsymOutput *self, CapsymCompression compression);

/* Borrows @cancellable, which stops compressing and sending. */
void capsym_output_set_cancellable (CapsymOutput *self, GCancellable *cancellable);

/* While a capture is live, no other output replaces it, in this process or another, and publishing
 * neither compresses nor sends it. */
void capsym_output_set_live (CapsymOutput *self, gboolean is_live);

/* Compresses or sends a capture that was published live, if its path asks for that. */
gboolean capsym_output_finish_live (CapsymOutput *self, GError **error);

/* Takes the mode of another file, and its owner as far as that is allowed. */
void capsym_output_copy_access (CapsymOutput *self, const struct stat *status);

/* Gives the file that is about to be replaced a second name, which is returned. */
char *capsym_output_keep_replaced (CapsymOutput *self, GError **error);

/* The descriptor stays open. With @sync, the data is on disk before the old file is replaced. */
gboolean capsym_output_publish (CapsymOutput *self, gboolean sync, GError **error);
