/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Long work on another thread, which the window can watch and cancel. */
#pragma once

#include "app/capsym-app-private.h"

#define CAPSYM_TYPE_JOB (capsym_job_get_type ())
G_DECLARE_FINAL_TYPE (CapsymJob, capsym_job, CAPSYM, JOB, GObject)

typedef struct
{
  gboolean is_recording;
  gint64 duration_ns; /* not 0 once there is something to open */
  guint64 n_samples;
  guint64 size;
} CapsymRecordingState;

/* Runs on the job's thread, and returns an object, or NULL with @error. */
typedef gpointer (*CapsymJobFunc) (CapsymJob *job, GError **error);

/* The fields up to the mutex are set before the job starts, and each job uses those it needs. */
struct _CapsymJob
{
  GObject parent_instance;

  char *title;
  GCancellable *cancellable;
  CapsymRecorder *recorder;
  CapsymSamplerSource *sampler; /* the recorder owns it */
  struct _CapsymDraft *draft;
  struct _CapsymDocument *document;
  char *path;
  CapsymFormat format;
  CapsymProfile *profile;
  CapsymFilter *filter;
  struct _CapsymOutputTail *output;
  char *settings; /* of a recording of the whole system */
  GCancellable *stopping;
  CapsymJobFunc func;

  GMutex mutex;
  char *activity;
  double fraction;
  GPtrArray *warnings;
  CapsymRecordingState elsewhere; /* where another process records in place of `recorder` */
};

CapsymJob *capsym_job_new (const char *title, CapsymJobFunc func);

/* @callback gets the job as its source, and calls capsym_job_finish(). */
void capsym_job_start (CapsymJob *self, GAsyncReadyCallback callback, gpointer user_data);
gpointer capsym_job_finish (CapsymJob *self, GAsyncResult *result, GError **error);

/* Collects the warnings and progress of a CapsymSource. */
void capsym_job_watch (CapsymJob *self, gpointer source);

/* Any thread may call these. @fraction is negative if it is not known. */
void capsym_job_set_progress (CapsymJob *self, const char *activity, double fraction);
char *capsym_job_dup_progress (CapsymJob *self, double *fraction);
void capsym_job_warn (CapsymJob *self, const char *message);

/* All zeros for a job that does not record. */
CapsymRecordingState capsym_job_get_recording (CapsymJob *self);
void capsym_job_set_recording (CapsymJob *self, const CapsymRecordingState *state);
void capsym_job_stop_recording (CapsymJob *self);

/* One to a line, or NULL if there are none. */
char *capsym_job_dup_warnings (CapsymJob *self);
