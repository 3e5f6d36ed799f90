/* Where an export goes. A file appears whole or not at all, and never in place of a capture.
 * Writers append to `text`; the first failure is kept until the end. */
#pragma once

#include "capture/capsym-capture-private.h"
#include "capture/capsym-output-private.h"

typedef struct
{
  GString *text; /* not yet written */
  char *path;
  CapsymOutput *output; /* NULL for standard output, a pipe or a device */
  int fd;
  gint64 kept_size; /* what a failure cuts the file back to, or -1 */
  int errno_value;
  GCancellable *cancellable;
} CapsymExportFile;

/* A NULL @path is standard output. */
CapsymExportFile *capsym_export_file_new (const char *path, const CapsymCapture *input,
                                          GCancellable *cancellable, GError **error);

/* For a file whose name we chose, in a folder that others may write to: links are refused. With
 * @kept, a file that exists is appended to, since a JIT may have it open, and @kept is set to what
 * it holds. */
CapsymExportFile *capsym_export_file_new_in (const char *folder, const char *name, GBytes **kept,
                                             const CapsymCapture *input, GCancellable *cancellable,
                                             GError **error);

void capsym_export_file_free (CapsymExportFile *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymExportFile, capsym_export_file_free)

/* Writes `text` if there is enough of it. FALSE once there is no use in going on. */
gboolean capsym_export_file_flush_if_full (CapsymExportFile *self);

gboolean capsym_export_file_finish (CapsymExportFile *self, GError **error);

/* Many times faster than printf. */
void capsym_append_number (GString *text, guint64 number);
