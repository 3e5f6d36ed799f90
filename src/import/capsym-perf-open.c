/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "import/capsym-perf-import-private.h"

#include "base/capsym-clause-private.h"
#include "base/capsym-io-private.h"
#include "import/capsym-perf-parts-private.h"

#include <fcntl.h>
#include <gio/gunixinputstream.h>
#include <gio/gunixoutputstream.h>

static CapsymFile *
spool (int fd, const char *name, GCancellable *cancellable, GError **error)
{
  capsym_autofd int spool_fd = capsym_open_temporary (error);
  if (spool_fd < 0)
    return NULL;

  g_autoptr (GInputStream) input = g_unix_input_stream_new (fd, FALSE);
  g_autoptr (GOutputStream) output = g_unix_output_stream_new (spool_fd, FALSE);
  if (g_output_stream_splice (output, input, G_OUTPUT_STREAM_SPLICE_NONE, cancellable, error) >= 0)
    return capsym_file_new_take_fd (g_steal_fd (&spool_fd), name);

  g_autofree char *shown = g_filename_display_name (name);
  g_prefix_error (error, _ ("Cannot copy “%s” to the temporary folder: "), shown);
  return NULL;
}

static CapsymFile *
open_in_folder (const char *folder, GError **error)
{
  g_autofree char *path = g_build_filename (folder, CAPSYM_PERF_HEADER_FILE, NULL);
  g_autofree char *shown = g_filename_display_name (folder);
  g_autoptr (GError) cause = NULL;
  CapsymFile *file = capsym_file_open (path, &cause);

  if (g_error_matches (cause, G_IO_ERROR, G_IO_ERROR_NOT_FOUND))
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_REGULAR_FILE, _ ("Cannot read “%s”: %s"), shown,
                 _ ("it is a folder without the file “data” that “perf record --threads” writes"));
  else if (cause != NULL)
    {
      g_autofree char *translated = capsym_clause_dup_translated (cause->message);

      g_set_error_literal (error, cause->domain, cause->code, translated);
      g_prefix_error (error, _ ("Cannot read “data” in “%s”: "), shown);
    }
  return file;
}

CapsymFile *
capsym_perf_open (const char *path, GCancellable *cancellable, GError **error)
{
  const gboolean is_standard_input = g_str_equal (path, "-");
  capsym_autofd int fd = is_standard_input
                             ? fcntl (STDIN_FILENO, F_DUPFD_CLOEXEC, 3)
                             : open (path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
  const char *name = is_standard_input ? _ ("standard input") : path;
  struct stat status;

  if (fd < 0 || fstat (fd, &status) != 0)
    {
      capsym_set_errno_error (error, errno, _ ("Cannot read"), name);
      return NULL;
    }
  if (S_ISREG (status.st_mode))
    return capsym_file_new_take_fd (g_steal_fd (&fd), name);
  if (S_ISFIFO (status.st_mode) || S_ISSOCK (status.st_mode))
    return spool (fd, name, cancellable, error);
  if (S_ISDIR (status.st_mode) && !is_standard_input)
    return open_in_folder (path, error);

  g_autofree char *shown = g_filename_display_name (name);
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_REGULAR_FILE, _ ("Cannot read “%s”: %s"), shown,
               _ ("it is neither a file nor a pipe"));
  return NULL;
}
