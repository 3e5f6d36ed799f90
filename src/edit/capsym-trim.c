/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "edit/capsym-trim-private.h"

#include "capture/capsym-interpreter-problem-private.h"
#include "capture/capsym-note-private.h"
#include "edit/capsym-kept-code-private.h"
#include "edit/capsym-kept-events-private.h"
#include "edit/capsym-sample-trimmer-private.h"
#include "edit/capsym-symbol-merger-private.h"
#include "resolve/capsym-bundler-private.h"

/* The files that hold source text and machine code. */
#define EMBEDDED_PREFIX "__embedded"

typedef struct
{
  const CapsymTrimRequest *request;
  char *input_name;
  CapsymSymbolizer *symbolizer;
  CapsymWriter *writer;
  CapsymFrameCopier *copier;
  CapsymSampleTrimmer *samples;
  CapsymKeptEvents *events;
  CapsymKeptProcesses *processes;
  CapsymKeptCode *code;
  CapsymSymbolMerger *symbols;
  guint64 n_samples;
  guint64 n_kept_samples;
  gboolean has_dropped_embedded;
} Trim;

static void
trim_clear (Trim *self)
{
  g_clear_pointer (&self->symbols, capsym_symbol_merger_free);
  g_clear_pointer (&self->code, capsym_kept_code_free);
  g_clear_pointer (&self->processes, capsym_kept_processes_free);
  g_clear_pointer (&self->events, capsym_kept_events_free);
  g_clear_pointer (&self->samples, capsym_sample_trimmer_free);
  g_clear_pointer (&self->copier, capsym_frame_copier_free);
  g_clear_object (&self->writer);
  g_clear_pointer (&self->symbolizer, capsym_symbolizer_unref);
  g_free (self->input_name);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Trim, trim_clear)

/* The start and end stay, so that a time means the same in both captures. */
static CapsymWriter *
start_writer (const CapsymCapture *capture, int fd, const char *name, GError **error)
{
  CapsymFileHeader header = { capture->header.magic, capture->header.version,
                              capture->header.flags & 1, .begin_time = capture->header.begin_time };

  capsym_writer_put_string ((guint8 *)header.wall_time, capture->header.wall_time,
                            sizeof header.wall_time);

  CapsymWriter *writer = capsym_writer_new_with_header (fd, name, &header, error);
  if (writer != NULL)
    capsym_writer_extend_to (writer, capture->end_time);
  return writer;
}

static gboolean
start (Trim *self, int fd, const char *name, GError **error)
{
  const CapsymTrimRequest *request = self->request;

  self->input_name = g_filename_display_name (request->capture->path);
  if ((self->events = capsym_kept_events_new (request, error)) == NULL
      || (self->writer = start_writer (request->capture, fd, name, error)) == NULL)
    return FALSE;

  self->symbolizer = capsym_symbolizer_new (request->capture);
  self->copier = capsym_frame_copier_new (
      self->writer, &(CapsymFrameCopierOptions){ .swap = request->capture->swap });
  self->samples = capsym_sample_trimmer_new (self->symbolizer, request->filter);
  self->processes = capsym_kept_processes_new (self->symbolizer->processes);
  self->code = capsym_kept_code_new (self->symbolizer, self->processes, self->writer, self->copier);
  self->symbols = capsym_symbol_merger_new (capsym_symbolizer_get_kernel_range (self->symbolizer),
                                            FALSE, FALSE);
  capsym_symbol_merger_begin_input (
      self->symbols, &(CapsymSymbolMergerInput){ self->input_name, self->symbolizer, G_MININT64,
                                                 G_MAXINT64, 0, self->copier });
  capsym_kept_events_write (self->events, self->writer);
  return TRUE;
}

static void
add_if_sample (Trim *self, const CapsymFrame *frame)
{
  CapsymSample original;
  CapsymKeptSample kept;
  guint event_id;

  if (!capsym_sample_init (&original, &self->request->capture->event_table, frame))
    return;
  self->n_samples++;
  if (!capsym_kept_events_find_id (self->events, original.event, &event_id)
      || !capsym_sample_trimmer_take (self->samples, &original, &kept))
    return;

  self->n_kept_samples++;
  capsym_kept_processes_add_sample (self->processes, &kept);
  capsym_kept_code_add_sample (self->code, &kept.sample);
  capsym_symbol_merger_add_sample (self->symbols, &kept.sample, kept.sample.pid);
  if (event_id == CAPSYM_NO_EVENT_ID)
    capsym_frame_copier_add_with_stack (self->copier, frame, &kept.sample);
  else
    capsym_frame_copier_add_sample (self->copier, &kept.sample, event_id);
}

static gboolean
keeps_mark (const Trim *self, const CapsymFrame *frame)
{
  const CapsymFilter *filter = self->request->filter;
  CapsymSample span
      = { .time = frame->time,
          .pid = frame->pid,
          .duration_ns = CLAMP (frame->mark.duration_ns, 0, (gint64)CAPSYM_MAX_SAMPLE_WEIGHT) };

  return capsym_filter_clip (filter, self->request->capture->begin_time, &span)
         && (capsym_kept_processes_contain (self->processes, frame->pid, frame->time)
             || (frame->pid <= 0 && !capsym_filter_chooses_threads (filter)));
}

/* Without native frames no interpreter's code is kept, but what its scripts lack still matters. */
static gboolean
keeps_note (const Trim *self, const CapsymFrame *frame)
{
  if (capsym_interpreter_note_is_skew (frame))
    return TRUE;
  if (self->request->filter->native || !capsym_note_is (frame, CAPSYM_NOTE_INTERPRETER))
    return capsym_note_is (frame, CAPSYM_NOTE_GAP) || capsym_kept_code_needs (self->code, frame);

  g_autofree char *path = capsym_note_dup_string (frame, "path");
  return capsym_kept_processes_have_mapped (self->processes, path);
}

/* Once it is known which processes stay. */
static void
add_if_needed (Trim *self, const CapsymFrame *frame)
{
  if (frame->type == CAPSYM_FRAME_MARK && keeps_mark (self, frame))
    capsym_writer_add_mark (self->writer, frame->time, frame->pid, frame->mark.duration_ns,
                            frame->mark.group, frame->mark.name, frame->mark.message);
  else if (frame->type == CAPSYM_FRAME_EXIT && frame->pid != -1
           && capsym_kept_processes_contain (self->processes, frame->pid, frame->time))
    capsym_writer_add_exit (self->writer, frame->time, frame->pid);
  else if (keeps_note (self, frame))
    capsym_writer_add_metadata (self->writer, frame->time, frame->pid, frame->metadata.id,
                                frame->metadata.text);
  else if (frame->type == CAPSYM_FRAME_FILE_CHUNK
           && g_str_has_prefix (frame->chunk.path, EMBEDDED_PREFIX))
    self->has_dropped_embedded
        |= !self->request->keeps_embedded || !capsym_frame_copier_add (self->copier, frame);
}

static gboolean
read_frames (Trim *self, void (*add) (Trim *self, const CapsymFrame *frame), const char *activity,
             GError **error)
{
  const CapsymCapture *capture = self->request->capture;
  CapsymProgress *progress = self->request->progress;
  const guint n_blocks = capsym_capture_get_n_blocks (capture);

  for (guint block = 0; block < n_blocks; block++)
    {
      g_auto (CapsymFrameReader) reader = { 0 };
      CapsymFrame frame;

      capsym_progress_report (progress, activity, (double)block / n_blocks);
      capsym_capture_read_block (capture, block, &reader);
      while (capsym_frame_reader_next (&reader, &frame))
        add (self, &frame);
      if (!capsym_capture_check_reader (capture, &reader, error)
          || !capsym_writer_flush (self->writer, error)
          || g_cancellable_set_error_if_cancelled (progress->cancellable, error))
        return FALSE;
    }
  return TRUE;
}

/* Lost records may have been of the part that stays, so their count does too. */
static void
write_recording_notes (const Trim *self)
{
  const CapsymCapture *capture = self->request->capture;
  CapsymOrigin origin = capture->origin;

  if (!self->request->keeps_arguments
      || !capsym_kept_processes_have_command (self->processes, origin.command))
    origin.command = NULL;
  if (!self->request->filter->kernel || !self->request->filter->native)
    {
      origin.reference_symbol = NULL;
      origin.reference_address = 0;
    }
  capsym_kept_events_describe_first (self->events, &origin);
  if (origin.recorder != NULL)
    capsym_origin_write (&origin, self->writer, capture->begin_time);
  capsym_note_write_count (self->writer, CAPSYM_NOTE_LOST, capture->begin_time, capture->n_lost);
  capsym_note_write_count (self->writer, CAPSYM_NOTE_THROTTLED, capture->begin_time,
                           capture->n_throttles);
}

static void
warn_about_input (const Trim *self)
{
  CapsymProgress *progress = self->request->progress;
  const GPtrArray *event_warnings = self->request->capture->event_table.warnings;
  g_autofree char *damage = capsym_capture_dup_damage_warning (self->request->capture);

  if (damage != NULL)
    capsym_progress_warn (progress, "%s", damage);
  for (guint i = 0; i < event_warnings->len; i++)
    capsym_progress_warn (progress, "%s", (const char *)event_warnings->pdata[i]);
  if (self->symbolizer->warning != NULL)
    capsym_progress_warn (progress, "%s", self->symbolizer->warning);
  else if (!capsym_symbolizer_is_bundled (self->symbolizer))
    capsym_progress_warn (
        progress,
        _ ("“%s” has no symbols; run “capsym bundle” on it first, on the machine that recorded it"),
        self->input_name);
  if (self->has_dropped_embedded)
    capsym_progress_warn (progress,
                          _ ("The embedded source and machine code are left out; add "
                             "--keep-embedded to keep them, including those of removed processes"));
}

static gboolean
write_symbols (Trim *self, GError **error)
{
  CapsymProgress *progress = self->request->progress;
  g_autoptr (CapsymSymbolIndex) symbol_index = capsym_symbol_merger_finish (self->symbols, error);
  g_autoptr (CapsymCapture) capture
      = symbol_index != NULL
            ? capsym_writer_dup_capture (self->writer, progress->cancellable, error)
            : NULL;

  return capture != NULL
         && capsym_bundle_known_symbols (&(CapsymBundleRequest){ capture, self->writer,
                                                                 &(CapsymSymbolOptions){ 0 },
                                                                 .progress = progress },
                                         symbol_index, &(CapsymBundleSummary){ 0 }, error)
         && capsym_writer_flush (self->writer, error);
}

static char *
dup_summary (const Trim *self)
{
  const gulong n_pids = capsym_kept_processes_count_pids (self->processes);
  g_autofree char *processes = g_strdup_printf (
      g_dngettext (GETTEXT_PACKAGE, "%lu process", "%lu processes", n_pids), n_pids);

  return g_strdup_printf (g_dngettext (GETTEXT_PACKAGE, "%lu of %lu sample, from %s",
                                       "%lu of %lu samples, from %s", self->n_samples),
                          (gulong)self->n_kept_samples, (gulong)self->n_samples, processes);
}

char *
capsym_trim (const CapsymTrimRequest *request, int fd, const char *name, GError **error)
{
  g_auto (Trim) self = { request };

  if (!start (&self, fd, name, error) || !read_frames (&self, add_if_sample, _ ("Trimming"), error))
    return NULL;
  if (self.n_kept_samples == 0)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                   self.n_samples > 0 ? _ ("No call stack in “%s” matches the filters")
                                      : _ ("“%s” has no samples"),
                   self.input_name);
      return NULL;
    }

  write_recording_notes (&self);
  capsym_kept_processes_write (self.processes, self.writer, request->keeps_arguments);
  capsym_kept_code_finish (self.code);
  if (!read_frames (&self, add_if_needed, _ ("Copying marks"), error))
    return NULL;
  warn_about_input (&self);
  return write_symbols (&self, error) ? dup_summary (&self) : NULL;
}
