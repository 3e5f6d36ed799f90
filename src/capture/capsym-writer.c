/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "capture/capsym-writer-private.h"

#include "base/capsym-io-private.h"

#include <fcntl.h>

#define BUFFER_SIZE ((gsize)256 * 1024)

struct _CapsymWriter
{
  GObject parent_instance;

  int fd;
  char *path;
  gboolean swap;

  GRecMutex mutex; /* guards all that follows */
  CapsymFileHeader header;
  gint64 begin_time;
  gint64 end_time;
  gboolean has_fixed_end;
  CapsymFrameSink sink; /* or NULL */
  gpointer sink_data;
  guint8 *buffer;
  gsize buffered;
  guint64 offset; /* where the buffer goes */
  guint64 n_samples;
  int errno_value;
  guint32 last_counter_id;
  guint64 last_jitmap_address;
  GArray *event_periods; /* guint64, by event id */

  int copied_fd;
  GArray *copied_ranges; /* NULL unless it continues another capture */
  GThread *copier;
};

G_DEFINE_FINAL_TYPE (CapsymWriter, capsym_writer, G_TYPE_OBJECT)

static void
capsym_writer_init (CapsymWriter *self)
{
  self->fd = self->copied_fd = -1;
  self->last_jitmap_address = CAPSYM_FIRST_JITMAP_ADDRESS;
  self->event_periods = g_array_new (FALSE, FALSE, sizeof (guint64));
  self->buffer = g_malloc (BUFFER_SIZE);
  self->offset = CAPSYM_HEADER_SIZE;
  g_rec_mutex_init (&self->mutex);
}

static void
capsym_writer_finalize (GObject *object)
{
  CapsymWriter *self = CAPSYM_WRITER (object);

  capsym_writer_flush (self, NULL);
  capsym_close (&self->fd);
  capsym_close (&self->copied_fd);
  g_clear_pointer (&self->copied_ranges, g_array_unref);
  g_array_unref (self->event_periods);
  g_free (self->path);
  g_free (self->buffer);
  g_rec_mutex_clear (&self->mutex);
  G_OBJECT_CLASS (capsym_writer_parent_class)->finalize (object);
}

static void
capsym_writer_class_init (CapsymWriterClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = capsym_writer_finalize;
}

#define DEFINE_PUT(bits)                                                                           \
  guint8 *capsym_writer_put_u##bits (const CapsymWriter *self, guint8 *at, guint##bits value)      \
  {                                                                                                \
    value = self->swap ? __builtin_bswap##bits (value) : value;                                    \
    return mempcpy (at, &value, sizeof value);                                                     \
  }

DEFINE_PUT (16)
DEFINE_PUT (32)
DEFINE_PUT (64)

guint8 *
capsym_writer_put_string (guint8 *at, const char *text, gsize size)
{
  memcpy (at, text, strnlen (text, size - 1));
  return at + size;
}

static void
set_wall_time (CapsymFileHeader *header, gint64 wall_ns)
{
  g_autoptr (GDateTime) wall = g_date_time_new_from_unix_utc (wall_ns / CAPSYM_NS_PER_SECOND);
  g_autofree char *text = g_date_time_format_iso8601 (wall);
  g_strlcpy (header->wall_time, text, sizeof header->wall_time);
}

CapsymFileHeader
capsym_file_header_new (gint64 begin_time, gint64 wall_ns)
{
  CapsymFileHeader header = { .magic = GUINT32_TO_LE (CAPSYM_MAGIC),
                              .version = 1,
                              .flags = G_BYTE_ORDER == G_LITTLE_ENDIAN,
                              .begin_time = begin_time };
  set_wall_time (&header, wall_ns);
  return header;
}

static void
write_out (CapsymWriter *self, gconstpointer data, gsize size, guint64 offset)
{
  if (self->errno_value == 0 && self->sink == NULL
      && !capsym_write_at (self->fd, data, size, offset))
    self->errno_value = errno;
}

static void
write_buffer (CapsymWriter *self)
{
  if (self->sink != NULL)
    self->sink (self->buffer, self->buffered, self->sink_data);
  write_out (self, self->buffer, self->buffered, self->offset);
  self->offset += self->buffered;
  self->buffered = 0;
}

gboolean
capsym_writer_flush (CapsymWriter *self, GError **error)
{
  g_return_val_if_fail (CAPSYM_IS_WRITER (self), FALSE);
  g_autoptr (GRecMutexLocker) locker = g_rec_mutex_locker_new (&self->mutex);

  if (self->copier != NULL)
    {
      const int copy_errno = GPOINTER_TO_INT (g_thread_join (g_steal_pointer (&self->copier)));
      if (self->errno_value == 0)
        self->errno_value = copy_errno;
    }
  write_buffer (self);
  capsym_writer_put_u64 (self, (guint8 *)&self->header.begin_time, self->begin_time);
  capsym_writer_put_u64 (self, (guint8 *)&self->header.end_time, self->end_time);
  write_out (self, &self->header, sizeof self->header, 0);
  return self->errno_value == 0
         || capsym_set_errno_error (error, self->errno_value, _ ("Cannot write"), self->path);
}

CapsymWriter *
capsym_writer_new_with_header (int fd, const char *name, const CapsymFileHeader *header,
                               GError **error)
{
  g_autoptr (CapsymWriter) self = g_object_new (CAPSYM_TYPE_WRITER, NULL);

  self->path = g_strdup (name);
  self->header = *header;
  self->header.index_offset = 0; /* the frames that it counted may move */
  self->swap = capsym_file_header_is_swapped (header);
  CapsymCursor times = capsym_cursor (&header->begin_time, 16, self->swap);
  self->begin_time = (gint64)capsym_cursor_u64 (&times);
  self->end_time = (gint64)capsym_cursor_u64 (&times);
  self->fd = fcntl (fd, F_DUPFD_CLOEXEC, 3);
  if (self->fd < 0)
    self->errno_value = errno;
  return capsym_writer_flush (self, error) ? g_steal_pointer (&self) : NULL;
}

CapsymWriter *
capsym_writer_new_for_fd (int fd, const char *name, GError **error)
{
  g_return_val_if_fail (fd >= 0 && name != NULL, NULL);

  const CapsymFileHeader header
      = capsym_file_header_new (capsym_now (), capsym_clock_ns (CLOCK_REALTIME));
  return capsym_writer_new_with_header (fd, name, &header, error);
}

CapsymWriter *
capsym_writer_new_for_sink (CapsymFrameSink sink, gpointer user_data)
{
  CapsymWriter *self = g_object_new (CAPSYM_TYPE_WRITER, NULL);

  self->path = g_strdup (_ ("the recording in memory"));
  self->begin_time = capsym_now ();
  self->sink = sink;
  self->sink_data = user_data;
  return self;
}

static void
drop_frames (guint8 *frames, gsize size, gpointer user_data)
{
}

void
capsym_writer_close_sink (CapsymWriter *self)
{
  g_autoptr (GRecMutexLocker) locker = g_rec_mutex_locker_new (&self->mutex);
  self->sink = drop_frames;
}

/* Returns an errno value. */
static gpointer
copy_ranges (gpointer data)
{
  const CapsymWriter *self = data;
  guint64 offset = g_array_index (self->copied_ranges, CapsymRange, 0).start;

  for (guint i = 0; i < self->copied_ranges->len; i++)
    {
      const CapsymRange *range = &g_array_index (self->copied_ranges, CapsymRange, i);

      if (!capsym_copy_range (self->copied_fd, range->start, self->fd, offset,
                              range->end - range->start))
        return GINT_TO_POINTER (errno);
      offset += range->end - range->start;
    }
  return NULL;
}

gboolean
capsym_writer_copy_in_background (CapsymWriter *self, int from_fd, GArray *ranges, gint64 end_time,
                                  GError **error)
{
  self->offset = g_array_index (ranges, CapsymRange, 0).start;
  for (guint i = 0; i < ranges->len; i++)
    self->offset += g_array_index (ranges, CapsymRange, i).end
                    - g_array_index (ranges, CapsymRange, i).start;
  capsym_writer_fix_end_time (self, end_time);
  self->copied_ranges = g_array_ref (ranges);
  self->copied_fd = fcntl (from_fd, F_DUPFD_CLOEXEC, 3);
  if (self->copied_fd < 0)
    return capsym_set_errno_error (error, errno, _ ("Cannot write"), self->path);

  self->copier = g_thread_try_new ("capsym-copy", copy_ranges, self, NULL);

  const int failure = self->copier == NULL ? GPOINTER_TO_INT (copy_ranges (self)) : 0;

  return failure == 0 || capsym_set_errno_error (error, failure, _ ("Cannot write"), self->path);
}

int
capsym_writer_get_fd (const CapsymWriter *self)
{
  return self->fd;
}

const char *
capsym_writer_get_path (const CapsymWriter *self)
{
  return self->path;
}

guint32
capsym_writer_take_counter_id (CapsymWriter *self)
{
  g_autoptr (GRecMutexLocker) locker = g_rec_mutex_locker_new (&self->mutex);

  return self->last_counter_id < CAPSYM_MAX_COUNTER_ID ? ++self->last_counter_id : 0;
}

guint64
capsym_writer_take_jitmap_address (CapsymWriter *self)
{
  g_autoptr (GRecMutexLocker) locker = g_rec_mutex_locker_new (&self->mutex);

  return ++self->last_jitmap_address;
}

guint
capsym_writer_take_event_id (CapsymWriter *self, guint64 period)
{
  g_autoptr (GRecMutexLocker) locker = g_rec_mutex_locker_new (&self->mutex);

  return self->event_periods->len < CAPSYM_MAX_EVENTS
             ? g_array_append_val (self->event_periods, period)->len - 1
             : CAPSYM_MAX_EVENTS;
}

guint64
capsym_writer_get_event_period (CapsymWriter *self, guint event_id)
{
  g_autoptr (GRecMutexLocker) locker = g_rec_mutex_locker_new (&self->mutex);

  return event_id < self->event_periods->len
             ? g_array_index (self->event_periods, guint64, event_id)
             : 0;
}

void
capsym_writer_extend_to (CapsymWriter *self, gint64 end_time)
{
  g_autoptr (GRecMutexLocker) locker = g_rec_mutex_locker_new (&self->mutex);
  self->end_time = MAX (self->end_time, end_time);
}

void
capsym_writer_fix_end_time (CapsymWriter *self, gint64 end_time)
{
  g_autoptr (GRecMutexLocker) locker = g_rec_mutex_locker_new (&self->mutex);

  self->end_time = end_time;
  self->has_fixed_end = TRUE;
}

gint64
capsym_writer_get_end_time (CapsymWriter *self)
{
  g_autoptr (GRecMutexLocker) locker = g_rec_mutex_locker_new (&self->mutex);
  return self->end_time;
}

gint64
capsym_writer_get_begin_time (CapsymWriter *self)
{
  g_autoptr (GRecMutexLocker) locker = g_rec_mutex_locker_new (&self->mutex);
  return self->begin_time;
}

gboolean
capsym_writer_is_swapped (const CapsymWriter *self)
{
  return self->swap;
}

guint64
capsym_writer_get_size (CapsymWriter *self)
{
  g_autoptr (GRecMutexLocker) locker = g_rec_mutex_locker_new (&self->mutex);
  return self->offset + self->buffered;
}

guint64
capsym_writer_get_n_samples (CapsymWriter *self)
{
  g_autoptr (GRecMutexLocker) locker = g_rec_mutex_locker_new (&self->mutex);
  return self->n_samples;
}

guint8 *
capsym_writer_begin_frame (CapsymWriter *self, CapsymFrameType type, gint64 time, gint32 cpu,
                           gint32 pid, gsize body_size)
{
  const gsize length = (CAPSYM_FRAME_HEADER_SIZE + body_size + 7) & ~(gsize)7;
  g_assert (length <= CAPSYM_MAX_FRAME_SIZE);

  g_rec_mutex_lock (&self->mutex);
  if (self->buffered + length > BUFFER_SIZE)
    write_buffer (self);

  guint8 *frame = memset (self->buffer + self->buffered, 0, length);
  guint8 *at = capsym_writer_put_u16 (self, frame, length);
  at = capsym_writer_put_u16 (self, at, cpu);
  at = capsym_writer_put_u32 (self, at, pid);
  at = capsym_writer_put_u64 (self, at, time);
  *at = type;

  self->buffered += length;
  self->n_samples += type == CAPSYM_FRAME_SAMPLE;
  if (!self->has_fixed_end)
    self->end_time = MAX (self->end_time, time);
  return frame + CAPSYM_FRAME_HEADER_SIZE;
}

void
capsym_writer_end_frame (CapsymWriter *self)
{
  g_rec_mutex_unlock (&self->mutex);
}
