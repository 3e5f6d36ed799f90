/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "capture/capsym-sample-reader-private.h"

#include "base/capsym-jobs-private.h"
#include "capture/capsym-capture-private.h"

/* Returns how many were read, which is 0 only at the end. They lie in the window of @frames, so a
 * batch ends where that would have to be refilled. */
static guint
read_batch (const CapsymCapture *capture, CapsymFrameReader *frames, CapsymSample *samples,
            guint max_samples)
{
  CapsymFrame frame;
  guint count = 0;

  while (count < max_samples
         && (count == 0 ? capsym_frame_reader_next (frames, &frame)
                        : capsym_frame_reader_next_in_window (frames, &frame)))
    count += capsym_sample_init (&samples[count], &capture->event_table, &frame);
  return count;
}

typedef struct
{
  const CapsymCapture *capture;
  guint64 first_offset;
  CapsymSampleFunc func;
  gpointer user_data;
  CapsymProgress *progress;
  GError *error; /* the first; atomic */
} Pass;

static void
read_block (guint block, guint worker, gpointer data)
{
  Pass *pass = data;
  g_auto (CapsymFrameReader) frames = { 0 };
  CapsymSample samples[CAPSYM_SAMPLE_BATCH_SIZE];
  GError *error = NULL;
  guint count;

  capsym_progress_report (pass->progress, _ ("Reading stacks"),
                          (double)block / capsym_capture_get_n_blocks (pass->capture));
  capsym_capture_read_block (pass->capture, block, &frames);
  frames.offset = CLAMP (pass->first_offset, frames.offset, frames.end);
  while ((count = read_batch (pass->capture, &frames, samples, G_N_ELEMENTS (samples))) > 0)
    pass->func (samples, count, worker, pass->user_data);

  if (!capsym_capture_check_reader (pass->capture, &frames, &error)
      && !g_atomic_pointer_compare_and_exchange (&pass->error, NULL, error))
    g_error_free (error);
}

gboolean
capsym_capture_foreach_samples_from (CapsymCapture *capture, guint64 first_offset, guint n_workers,
                                     CapsymSampleFunc func, gpointer user_data,
                                     CapsymProgress *progress, GError **error)
{
  Pass pass = { capture, first_offset, func, user_data, progress };

  capsym_jobs_run (n_workers, capsym_capture_get_n_blocks (capture), read_block, &pass,
                   progress->cancellable);
  if (pass.error == NULL)
    return !g_cancellable_set_error_if_cancelled (progress->cancellable, error);

  g_propagate_error (error, pass.error);
  return FALSE;
}

struct _CapsymSampleReader
{
  GObject parent_instance;
  CapsymCapture *capture;
  CapsymFrameReader frames;
};

G_DEFINE_FINAL_TYPE (CapsymSampleReader, capsym_sample_reader, G_TYPE_OBJECT)

static void
capsym_sample_reader_init (CapsymSampleReader *self)
{
}

static void
capsym_sample_reader_finalize (GObject *object)
{
  CapsymSampleReader *self = CAPSYM_SAMPLE_READER (object);

  capsym_frame_reader_clear (&self->frames);
  g_clear_object (&self->capture);
  G_OBJECT_CLASS (capsym_sample_reader_parent_class)->finalize (object);
}

static void
capsym_sample_reader_class_init (CapsymSampleReaderClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = capsym_sample_reader_finalize;
}

CapsymSampleReader *
capsym_sample_reader_new (CapsymCapture *capture)
{
  g_return_val_if_fail (CAPSYM_IS_CAPTURE (capture), NULL);

  CapsymSampleReader *self = g_object_new (CAPSYM_TYPE_SAMPLE_READER, NULL);

  self->capture = g_object_ref (capture);
  capsym_capture_read_all (capture, &self->frames);
  return self;
}

CapsymSample *
capsym_sample_reader_next (CapsymSampleReader *self, GError **error)
{
  g_return_val_if_fail (CAPSYM_IS_SAMPLE_READER (self) && self->capture != NULL, NULL);

  CapsymSample sample;

  if (read_batch (self->capture, &self->frames, &sample, 1) > 0)
    return capsym_sample_copy (&sample);
  capsym_capture_check_reader (self->capture, &self->frames, error);
  return NULL;
}
