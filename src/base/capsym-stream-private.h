/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Reading a file or a pipe from start to end, compressing or unpacking on the way, and writing to
 * one. Errors are clauses: the caller says which file they are about. */
#pragma once

#include "base/capsym-compression-private.h"

#define CAPSYM_STREAM_BLOCK_SIZE ((gsize)128 * 1024)

/* Whether @path is `-`, which stands for standard input or output. */
static inline gboolean
capsym_path_is_standard_stream (const char *path)
{
  return g_strcmp0 (path, "-") == 0;
}

typedef struct
{
  CapsymCompression compression;
  guint64 n_read; /* from the descriptor */

  /* Private. */
  int fd;
  gboolean is_file;
  GCancellable *cancellable;
  GConverter *converter; /* or NULL */
  guint8 *block;
  gsize used;
  gsize filled;
  gboolean is_at_end;   /* of the descriptor */
  gboolean is_finished; /* the converter has ended a gzip member or a zstd frame */
} CapsymStream;

/* These borrow @fd. A regular file is read from its start, and its position stays. The first
 * unpacks whatever the first bytes say. */
gboolean capsym_stream_init_unpacking (CapsymStream *self, int fd, GCancellable *cancellable,
                                       GError **error);
void capsym_stream_init_compressing (CapsymStream *self, int fd, CapsymCompression compression,
                                     GCancellable *cancellable);
void capsym_stream_clear (CapsymStream *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CapsymStream, capsym_stream_clear)

/* Returns the bytes read, fewer only at the end, or -1. Compressed data that ends early gives
 * G_IO_ERROR_PARTIAL_INPUT, and damaged data G_IO_ERROR_INVALID_DATA. */
gssize capsym_stream_read (CapsymStream *self, gpointer buffer, gsize size, GError **error);

/* Writes the rest at the position of @fd, which may be a pipe. */
gboolean capsym_stream_copy_to (CapsymStream *self, int fd, GError **error);
