/* Long work on another thread, which the window can watch and cancel. */
#pragma once

#include "app/capsym-app-private.h"

#define CAPSYM_TYPE_JOB (capsym_job_get_type ())
G_DECLARE_FINAL_TYPE (CapsymJob, capsym_job, CAPSYM, JOB, GObject)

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
  CapsymEvent *event; /* the document owns it */
  CapsymJobFunc func;

  GMutex mutex;
  char *activity;
  double fraction;
  GPtrArray *warnings;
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

/* One to a line, or NULL if there are none. */
char *capsym_job_dup_warnings (CapsymJob *self);
