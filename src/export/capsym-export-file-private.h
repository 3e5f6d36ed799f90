/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Where an export goes. A file appears whole or not at all, and never in place of a capture.
 * GIO's streams buffer, compress and write it. */
#pragma once

#include "capture/capsym-capture-private.h"
#include "capture/capsym-output-private.h"

typedef struct
{
  char *path;
  GOutputStream *stream;
  int fd;
  CapsymOutput *output; /* NULL for standard output, a pipe, a device or a file appended to */
  gint64 original_size; /* of a file appended to, until that has succeeded; otherwise -1 */
  GCancellable *cancellable;
} CapsymExportFile;

/* A NULL @path is standard output. */
CapsymExportFile *capsym_export_file_new (const char *path, gboolean gzip,
                                          const CapsymCapture *input, GCancellable *cancellable,
                                          GError **error);

/* For a file whose name capsym chose, in a folder that others may write to: links are refused.
 * If @existing is given and the file exists, @existing is set to its contents and the file is
 * appended to, since a JIT may have it open. */
CapsymExportFile *capsym_export_file_new_in (const char *folder, const char *name,
                                             GBytes **existing, const CapsymCapture *input,
                                             GCancellable *cancellable, GError **error);

/* Without a successful capsym_export_file_finish(), a regular file is left as it was. */
void capsym_export_file_free (CapsymExportFile *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymExportFile, capsym_export_file_free)

gboolean capsym_export_file_write_bytes (CapsymExportFile *self, const void *data, gsize size,
                                         GError **error);

/* Writes @text and empties it for the next line or record. */
gboolean capsym_export_file_write (CapsymExportFile *self, GString *text, GError **error);

gboolean capsym_export_file_finish (CapsymExportFile *self, GError **error);

/* Many times faster than printf. */
void capsym_append_number (GString *text, guint64 number);
