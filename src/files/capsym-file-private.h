/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Bytes to read symbols from: an open regular file, a part of one, or memory. Any thread may use
 * it. */
#pragma once

#include "base/capsym-private.h"

#include <sys/stat.h>

typedef struct _CapsymFile CapsymFile;

struct _CapsymFile
{
  char *path; /* for messages */
  guint64 size;
  struct stat status; /* as it was on opening; all zero for a file in memory */

  GBytes *bytes; /* if it is in memory; else it lies in `fd` from `base` on */
  int fd;
  guint64 base;
  CapsymFile *whole;                  /* owns `fd`, if this is a part */
  gboolean is_private;                /* nobody else can change it */
  void (*release) (CapsymFile *self); /* or NULL; called when nothing can read it any more */
  GHashTable *unpacked; /* sections that capsym_unpack_ahead() cached: GBytes by offset */
};

/* Takes @fd, a regular file. */
CapsymFile *capsym_file_new_take_fd (int fd, const char *path);
CapsymFile *capsym_file_new_for_bytes (GBytes *bytes, const char *path);

/* The caller sees to it that the part lies within @whole. */
CapsymFile *capsym_file_new_part (CapsymFile *whole, guint64 offset, guint64 size,
                                  const char *path);

/* Follows links, those of /proc too. Anything but a regular file is refused without being opened,
 * with G_IO_ERROR_NOT_REGULAR_FILE. Error messages are clauses of a sentence, without the path. */
CapsymFile *capsym_file_open (const char *path, GError **error);

/* The same for a descriptor that was opened with O_PATH. */
CapsymFile *capsym_file_open_located (int path_fd, const char *path, GError **error);

CapsymFile *capsym_file_ref (CapsymFile *self);
void capsym_file_unref (CapsymFile *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymFile, capsym_file_unref)

/* FALSE unless all @size bytes are there. */
gboolean capsym_file_read (const CapsymFile *self, guint64 offset, gpointer buffer, gsize size);

/* Up to CAPSYM_MAX_UNPACKED_SIZE. */
GBytes *capsym_file_read_all (const CapsymFile *self, GError **error);

/* NULL unless all @size bytes are there, and no more than CAPSYM_MAX_UNPACKED_SIZE. */
GBytes *capsym_file_read_part (const CapsymFile *self, guint64 offset, guint64 size);

/* Whether it lies where only a package manager writes, which replaces files and never writes into
 * them. */
gboolean capsym_file_is_packaged (const CapsymFile *self);

/* Whether the contents were written to since it was opened. */
gboolean capsym_file_has_changed (const CapsymFile *self);

/* Sets @error to the text of @errno_value alone. */
void capsym_set_errno_clause (GError **error, int errno_value);
