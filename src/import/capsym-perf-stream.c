/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "import/capsym-perf-stream-private.h"

#if HAVE_ZSTD
#include <zstd.h>
#endif

/* Twice the largest record. A folder has a stream for each processor, all open at once. */
#define WINDOW_SIZE ((gsize)128 * 1024)

struct _CapsymPerfStream
{
  const CapsymFile *file;
  guint64 offset; /* of the next record */
  guint64 end;
  gboolean swap;
  GCancellable *cancellable;
  guint8 *window;
  CapsymCursor unread; /* the part of the window from `offset` on */
  gboolean is_damaged;
  GError *error;
#if HAVE_ZSTD
  /* All compressed records are one zstd stream, and a record may straddle two of them. */
  ZSTD_DStream *zstd;
  ZSTD_inBuffer packed;  /* the current compressed record, in the window */
  guint64 packed_offset; /* of that record */
  gboolean may_unpack_more;
  guint8 *unpacked_window;
  CapsymCursor unpacked;
  guint64 n_packed_bytes;
  guint64 n_unpacked_bytes;
#endif
};

CapsymPerfStream *
capsym_perf_stream_new (const CapsymFile *file, guint64 begin, guint64 end, gboolean swap,
                        GCancellable *cancellable)
{
  CapsymPerfStream *self = g_new (CapsymPerfStream, 1);

  *self = (CapsymPerfStream){ file, begin,       end,
                              swap, cancellable, g_malloc (MIN (end - begin, WINDOW_SIZE)) };
  return self;
}

void
capsym_perf_stream_free (CapsymPerfStream *self)
{
#if HAVE_ZSTD
  ZSTD_freeDStream (self->zstd);
  g_free (self->unpacked_window);
#endif
  g_clear_error (&self->error);
  g_free (self->window);
  g_free (self);
}

/* FALSE if @bytes do not start with a whole record. */
static inline gboolean
take_record (CapsymPerfStream *self, CapsymCursor *bytes, guint32 *type, CapsymCursor *record)
{
  if (bytes->left < CAPSYM_PERF_HEADER_SIZE)
    return FALSE;

  const guint16 size = capsym_perf_record_get_size (bytes->at, self->swap);
  self->is_damaged |= size < CAPSYM_PERF_HEADER_SIZE;
  if (self->is_damaged || size > bytes->left)
    return FALSE;

  *type = capsym_cursor_u32 (&(CapsymCursor){ bytes->at, size, self->swap, FALSE });
  *record = capsym_cursor (capsym_cursor_take (bytes, size), size, self->swap);
  return TRUE;
}

#if HAVE_ZSTD
static void
start_unpacking (CapsymPerfStream *self, CapsymCursor packed)
{
  if (self->zstd == NULL)
    {
      self->zstd = ZSTD_createDStream ();
      self->unpacked_window = g_malloc (WINDOW_SIZE);
      self->unpacked = capsym_cursor (self->unpacked_window, 0, self->swap);
    }
  self->packed = (ZSTD_inBuffer){ packed.at, packed.left, 0 };
  self->packed_offset = self->offset;
  self->n_packed_bytes += packed.left;
  self->may_unpack_more = TRUE;
}

static void
unpack_more (CapsymPerfStream *self)
{
  ZSTD_outBuffer output = { self->unpacked_window, WINDOW_SIZE, self->unpacked.left };

  memmove (output.dst, self->unpacked.at, self->unpacked.left);
  self->is_damaged = ZSTD_isError (ZSTD_decompressStream (self->zstd, &output, &self->packed));
  self->may_unpack_more = self->packed.pos < self->packed.size || output.pos == output.size;
  self->n_unpacked_bytes += output.pos - self->unpacked.left;
  self->unpacked = capsym_cursor (output.dst, output.pos, self->swap);
  if (self->n_unpacked_bytes
      > CAPSYM_PERF_RATIO_ALLOWANCE + self->n_packed_bytes * CAPSYM_MAX_PERF_RATIO)
    g_set_error (&self->error, G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE,
                 _ ("its records unpack to more than %u times their size"), CAPSYM_MAX_PERF_RATIO);
}

static gboolean
take_unpacked_record (CapsymPerfStream *self, guint32 *type, CapsymCursor *record)
{
  while (!take_record (self, &self->unpacked, type, record))
    {
      if (self->is_damaged)
        self->offset = self->packed_offset;
      if (self->is_damaged || self->error != NULL || !self->may_unpack_more)
        return FALSE;
      unpack_more (self);
    }
  return TRUE;
}
#else
static void
start_unpacking (CapsymPerfStream *self, CapsymCursor packed)
{
  g_set_error_literal (&self->error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                       _ ("it is compressed, and this capsym was built without libzstd; unpack it "
                          "with “perf inject”"));
}

static gboolean
take_unpacked_record (CapsymPerfStream *self, guint32 *type, CapsymCursor *record)
{
  return FALSE;
}
#endif

static gboolean
take_file_record (CapsymPerfStream *self, guint32 *type, CapsymCursor *record)
{
  if (take_record (self, &self->unread, type, record))
    return TRUE;
  if (g_cancellable_set_error_if_cancelled (self->cancellable, &self->error))
    return FALSE;

  const gsize size = MIN (self->end - self->offset, WINDOW_SIZE);
  self->unread = capsym_cursor (
      self->window, capsym_file_read (self->file, self->offset, self->window, size) ? size : 0,
      self->swap);
  return take_record (self, &self->unread, type, record);
}

/* Moves past @record, and returns whether it is one for the caller. */
static gboolean
pass_record (CapsymPerfStream *self, guint32 type, CapsymCursor record)
{
  CapsymCursor body = record;
  guint64 bulk_size = 0; /* of the data that follows the record */
  gboolean is_for_caller = FALSE;

  capsym_cursor_take (&body, CAPSYM_PERF_HEADER_SIZE);
  if (type == CAPSYM_PERF_AUXTRACE)
    bulk_size = capsym_cursor_u64 (&body);
  else if (type == CAPSYM_PERF_TRACING_DATA)
    bulk_size = ((guint64)capsym_cursor_u32 (&body) + 7) / 8 * 8;
  else if (type == CAPSYM_PERF_COMPRESSED)
    start_unpacking (self, body);
  else if (type == CAPSYM_PERF_COMPRESSED2)
    {
      const guint64 size = capsym_cursor_u64 (&body);
      body.left = MIN (body.left, size);
      start_unpacking (self, body);
    }
  else
    is_for_caller = TRUE;

  self->is_damaged = bulk_size > self->end - self->offset - record.left;
  if (!self->is_damaged)
    self->offset += record.left + bulk_size;
  capsym_cursor_take (&self->unread, MIN (bulk_size, self->unread.left));
  return is_for_caller;
}

gboolean
capsym_perf_stream_next (CapsymPerfStream *self, guint32 *type, CapsymCursor *record)
{
  while (!self->is_damaged && self->error == NULL)
    {
      if (take_unpacked_record (self, type, record))
        return TRUE;
      if (self->is_damaged || self->error != NULL || !take_file_record (self, type, record))
        break;
      if (pass_record (self, *type, *record))
        return TRUE;
    }
  return FALSE;
}

gboolean
capsym_perf_stream_finish (CapsymPerfStream *self, GError **error)
{
  if (self->error == NULL)
    return TRUE;

  g_propagate_error (error, g_steal_pointer (&self->error));
  return FALSE;
}

guint64
capsym_perf_stream_get_n_unread_bytes (const CapsymPerfStream *self)
{
  return self->end - self->offset;
}
