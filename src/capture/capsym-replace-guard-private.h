/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The files that no output may replace, whatever the caller's flags. */
#pragma once

#include "base/capsym-private.h"

/* Whether @path is a regular file that starts as an ELF file or a script does. With
 * @trusts_mode, so is any other executable file that is neither empty nor a capture. */
gboolean capsym_path_is_program (const char *path, gboolean trusts_mode);

/* Compressed or not. */
gboolean capsym_path_is_capture (const char *path);

/* Fails with G_IO_ERROR_BUSY if a recorder, ours or Sysprof's, is writing to @path, and with
 * G_IO_ERROR_INVALID_ARGUMENT if it is a program. @trusts_mode is as above. */
gboolean capsym_check_replaceable (const char *path, gboolean trusts_mode, GError **error);

/* Sets the error for a file that is being written. Always returns FALSE. */
gboolean capsym_set_still_written_error (GError **error, const char *path);
