/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "record/capsym-trace-source.h"

#include "base/capsym-io-private.h"
#include "capture/capsym-frame-copier-private.h"
#include "capture/capsym-frame-reader-private.h"
#include "perf/live/capsym-fd-limit-private.h"
#include "record/capsym-collectors-private.h"
#include "record/capsym-spawn-private.h"
#include "record/capsym-timer-private.h"

#include <sys/mman.h>

#define DRAIN_INTERVAL_MS 25
#define HIGH_FD 750

typedef struct
{
  char *variable;
  int fd;
  guint64 offset;            /* of the next frame */
  CapsymFrameCopier *copier; /* once the header is there */
  gboolean swap;
} TraceFile;

struct _CapsymTraceSource
{
  GObject parent_instance;

  CapsymWriter *writer;
  GArray *files;
  CapsymCollectors *collectors;
  int errno_value; /* of the first descriptor that could not be made or passed */
  GSource *timer;
};

static void capsym_trace_source_iface_init (CapsymSourceInterface *iface);

G_DEFINE_FINAL_TYPE_WITH_CODE (CapsymTraceSource, capsym_trace_source, G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (CAPSYM_TYPE_SOURCE,
                                                      capsym_trace_source_iface_init))

static void
set_writer (CapsymSource *source, CapsymWriter *writer)
{
  g_set_object (&CAPSYM_TRACE_SOURCE (source)->writer, writer);
}

/* @fd is negative, with errno, if it could not be made. */
static void
pass_fd (CapsymTraceSource *self, CapsymSpawn *spawn, const char *variable, int fd, int least)
{
  const int number = fd >= 0 ? capsym_spawn_pass_fd_from (spawn, fd, least) : -1;
  if (number < 0)
    {
      self->errno_value = errno;
      return;
    }

  g_autofree char *value = g_strdup_printf ("%d", number);
  capsym_spawn_setenv (spawn, variable, value);
}

static void
modify_spawn (CapsymSource *source, CapsymSpawn *spawn)
{
  CapsymTraceSource *self = CAPSYM_TRACE_SOURCE (source);
  capsym_autofd int control_fd = -1;

  for (guint i = 0; i < self->files->len; i++)
    {
      TraceFile *file = &g_array_index (self->files, TraceFile, i);
      file->fd = memfd_create (file->variable, MFD_CLOEXEC);
      pass_fd (self, spawn, file->variable, file->fd, 3);
    }
  self->collectors = capsym_collectors_new (self->writer, &control_fd);

  /* A descendant may get the variable but not the descriptor, as from Python's subprocess. With a
   * low number it would then send its request to a socket of its own. */
  pass_fd (self, spawn, CAPSYM_CONTROL_VARIABLE, control_fd,
           (int)MIN (capsym_fd_limit_get_original ().rlim_cur * 3 / 4, HIGH_FD));
}

static void
prepare (CapsymSource *source)
{
  const int errno_value = CAPSYM_TRACE_SOURCE (source)->errno_value;
  if (errno_value == 0)
    {
      capsym_source_emit_ready (source);
      return;
    }

  g_autoptr (GError) error
      = g_error_new (G_IO_ERROR, G_IO_ERROR_FAILED,
                     _ ("Cannot create a file descriptor for the command’s trace data: %s"),
                     g_strerror (errno_value));
  capsym_source_emit_failed (source, error);
}

static gboolean
read_header (TraceFile *file, CapsymWriter *writer)
{
  CapsymFileHeader header;

  if (capsym_read_at (file->fd, &header, sizeof header, 0) != sizeof header
      || GUINT32_FROM_LE (header.magic) != CAPSYM_MAGIC)
    return FALSE;
  file->swap = capsym_file_header_is_swapped (&header);
  file->copier
      = capsym_frame_copier_new (writer, &(CapsymFrameCopierOptions){ .swap = file->swap });
  file->offset = sizeof header;
  return TRUE;
}

/* Returns whether all that the file holds has been read. */
static gboolean
drain_file (TraceFile *file, CapsymWriter *writer)
{
  g_auto (CapsymFrameReader) reader = { 0 };
  struct stat status;
  CapsymFrame frame;

  if (fstat (file->fd, &status) != 0 || (guint64)status.st_size == file->offset)
    return TRUE;
  if ((guint64)status.st_size < file->offset
      || (file->copier == NULL && !read_header (file, writer)))
    return FALSE;

  capsym_frame_reader_init (&reader, file->fd, file->swap, file->offset, status.st_size);
  while (capsym_frame_reader_next (&reader, &frame))
    capsym_frame_copier_add (file->copier, &frame);
  file->offset = reader.offset;
  return file->offset == reader.end;
}

static gboolean
drain (gpointer source)
{
  CapsymTraceSource *self = source;

  for (guint i = 0; i < self->files->len; i++)
    drain_file (&g_array_index (self->files, TraceFile, i), self->writer);
  if (self->collectors != NULL)
    capsym_collectors_drain (self->collectors);
  return G_SOURCE_CONTINUE;
}

static void
start (CapsymSource *source)
{
  CapsymTraceSource *self = CAPSYM_TRACE_SOURCE (source);

  if (self->collectors != NULL)
    self->timer = capsym_timer_start (DRAIN_INTERVAL_MS, drain, self);
}

static void
stop (CapsymSource *source)
{
  CapsymTraceSource *self = CAPSYM_TRACE_SOURCE (source);

  g_clear_pointer (&self->timer, capsym_timer_stop);
  if (self->collectors != NULL)
    capsym_collectors_stop_listening (self->collectors);
  capsym_source_emit_finished (source);
}

/* The command gets SIGTERM after the stop step, and may flush its frames only then. */
static gboolean
supplement (CapsymSource *source, CapsymCapture *capture, GCancellable *cancellable, GError **error)
{
  CapsymTraceSource *self = CAPSYM_TRACE_SOURCE (source);

  drain (self);
  for (guint i = 0; i < self->files->len; i++)
    {
      TraceFile *file = &g_array_index (self->files, TraceFile, i);
      if (drain_file (file, self->writer))
        continue;

      g_autofree char *message = g_strdup_printf (
          _ ("Some of the data that the command wrote to %s is not in capture format and is left "
             "out; only one process may write to that descriptor"),
          file->variable);
      capsym_source_emit_warning (source, message);
    }
  return TRUE;
}

static void
capsym_trace_source_iface_init (CapsymSourceInterface *iface)
{
  iface->set_writer = set_writer;
  iface->modify_spawn = modify_spawn;
  iface->prepare = prepare;
  iface->start = start;
  iface->stop = stop;
  iface->supplement = supplement;
}

static void
clear_file (gpointer data)
{
  TraceFile *file = data;

  g_free (file->variable);
  capsym_close (&file->fd);
  g_clear_pointer (&file->copier, capsym_frame_copier_free);
}

static void
capsym_trace_source_finalize (GObject *object)
{
  CapsymTraceSource *self = CAPSYM_TRACE_SOURCE (object);

  g_clear_pointer (&self->timer, capsym_timer_stop);
  g_clear_pointer (&self->collectors, capsym_collectors_free);
  g_array_unref (self->files);
  g_clear_object (&self->writer);
  G_OBJECT_CLASS (capsym_trace_source_parent_class)->finalize (object);
}

static void
capsym_trace_source_class_init (CapsymTraceSourceClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = capsym_trace_source_finalize;
}

static void
capsym_trace_source_init (CapsymTraceSource *self)
{
  self->files = g_array_new (FALSE, FALSE, sizeof (TraceFile));
  g_array_set_clear_func (self->files, clear_file);
}

CapsymTraceSource *
capsym_trace_source_new (void)
{
  return g_object_new (CAPSYM_TYPE_TRACE_SOURCE, NULL);
}

void
capsym_trace_source_add_file (CapsymTraceSource *self, const char *variable)
{
  g_return_if_fail (CAPSYM_IS_TRACE_SOURCE (self) && variable != NULL);

  const TraceFile file = { g_strdup (variable), -1 };
  g_array_append_val (self->files, file);
}
