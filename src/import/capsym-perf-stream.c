#include "import/capsym-perf-stream-private.h"

#if HAVE_ZSTD
#include <zstd.h>
#endif

/* Several times the largest record. */
#define WINDOW_SIZE ((gsize)512 * 1024)

typedef struct
{
  gboolean swap;
  CapsymPerfStreamFunc func;
  gpointer user_data;
  gboolean is_damaged;
  GError *error;
#if HAVE_ZSTD
  /* All compressed records are one zstd stream, and a record may straddle two of them. */
  ZSTD_DStream *zstd;
  ZSTD_outBuffer unpacked;
  guint64 n_packed_bytes;
  guint64 n_unpacked_bytes;
#endif
} Stream;

/* FALSE if @bytes do not start with a whole record. */
static gboolean
take_record (Stream *stream, CapsymCursor *bytes, guint32 *type, CapsymCursor *record)
{
  if (bytes->left < CAPSYM_PERF_HEADER_SIZE)
    return FALSE;

  const guint16 size = capsym_perf_record_get_size (bytes->at, stream->swap);
  stream->is_damaged |= size < CAPSYM_PERF_HEADER_SIZE;
  if (stream->is_damaged || size > bytes->left)
    return FALSE;

  *record = capsym_cursor (capsym_cursor_take (bytes, size), size, stream->swap);
  *type = capsym_cursor_u32 (&(CapsymCursor){ record->at, size, stream->swap });
  return TRUE;
}

#if HAVE_ZSTD
static void
emit_unpacked_records (Stream *stream)
{
  CapsymCursor bytes = capsym_cursor (stream->unpacked.dst, stream->unpacked.pos, stream->swap),
               record;
  guint32 type;

  while (take_record (stream, &bytes, &type, &record))
    stream->func (type, record, stream->user_data);
  memmove (stream->unpacked.dst, bytes.at, bytes.left);
  stream->unpacked.pos = bytes.left;
}

static void
unpack (Stream *stream, CapsymCursor packed)
{
  ZSTD_inBuffer input = { packed.at, packed.left, 0 };
  gboolean may_have_more = TRUE;

  if (stream->zstd == NULL)
    {
      stream->zstd = ZSTD_createDStream ();
      stream->unpacked = (ZSTD_outBuffer){ g_malloc (WINDOW_SIZE), WINDOW_SIZE, 0 };
    }
  stream->n_packed_bytes += packed.left;
  while (may_have_more && !stream->is_damaged)
    {
      const gsize before = stream->unpacked.pos;
      stream->is_damaged
          = ZSTD_isError (ZSTD_decompressStream (stream->zstd, &stream->unpacked, &input));
      may_have_more = input.pos < input.size || stream->unpacked.pos == stream->unpacked.size;
      stream->n_unpacked_bytes += stream->unpacked.pos - before;
      if (stream->n_unpacked_bytes
          > CAPSYM_PERF_RATIO_ALLOWANCE + stream->n_packed_bytes * CAPSYM_MAX_PERF_RATIO)
        {
          g_set_error (&stream->error, G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE,
                       _ ("its records unpack to more than %u times their size"),
                       CAPSYM_MAX_PERF_RATIO);
          return;
        }
      emit_unpacked_records (stream);
    }
}
#else
static void
unpack (Stream *stream, CapsymCursor packed)
{
  g_set_error_literal (&stream->error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                       _ ("it is compressed, and this capsym was built without libzstd; unpack it "
                          "with “perf inject”"));
}
#endif

/* Returns the size of the bulk data after the record. */
static guint64
handle_record (Stream *stream, guint32 type, CapsymCursor record)
{
  CapsymCursor body = record;

  capsym_cursor_take (&body, CAPSYM_PERF_HEADER_SIZE);
  if (type == CAPSYM_PERF_AUXTRACE)
    return capsym_cursor_u64 (&body);
  if (type == CAPSYM_PERF_TRACING_DATA)
    return ((guint64)capsym_cursor_u32 (&body) + 7) / 8 * 8;

  if (type == CAPSYM_PERF_COMPRESSED2)
    {
      const guint64 size = capsym_cursor_u64 (&body);
      body.left = MIN (body.left, size);
    }
  if (type == CAPSYM_PERF_COMPRESSED || type == CAPSYM_PERF_COMPRESSED2)
    unpack (stream, body);
  else
    stream->func (type, record, stream->user_data);
  return 0;
}

/* Returns the offset of the first record that it has not handled. */
static guint64
read_window (Stream *stream, const CapsymFile *file, guint8 *window, guint64 offset, guint64 end)
{
  const gsize size = MIN (end - offset, WINDOW_SIZE);
  CapsymCursor bytes = capsym_cursor (
                   window, capsym_file_read (file, offset, window, size) ? size : 0, stream->swap),
               record;
  guint32 type;

  while (stream->error == NULL && take_record (stream, &bytes, &type, &record))
    {
      const guint64 bulk_size = handle_record (stream, type, record);
      if (stream->is_damaged || bulk_size > end - offset - record.left)
        break;
      offset += record.left + bulk_size;
      capsym_cursor_take (&bytes, bulk_size);
    }
  return offset;
}

gboolean
capsym_perf_stream_foreach (const CapsymFile *file, guint64 begin, guint64 end, gboolean swap,
                            CapsymPerfStreamFunc func, gpointer user_data, guint64 *n_damaged_bytes,
                            GCancellable *cancellable, GError **error)
{
  g_autofree guint8 *window = g_malloc (WINDOW_SIZE);
  Stream stream = { swap, func, user_data };
  guint64 offset = begin, before;

  do
    {
      before = offset;
      offset = read_window (&stream, file, window, offset, end);
    }
  while (offset != before && stream.error == NULL
         && !g_cancellable_set_error_if_cancelled (cancellable, &stream.error));

#if HAVE_ZSTD
  ZSTD_freeDStream (stream.zstd);
  g_free (stream.unpacked.dst);
#endif
  *n_damaged_bytes = end - offset;
  if (stream.error != NULL)
    g_propagate_error (error, stream.error);
  return stream.error == NULL;
}
