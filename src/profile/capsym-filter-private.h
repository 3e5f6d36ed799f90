/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "capture/capsym-capture-private.h"
#include "capture/capsym-sample-private.h"
#include "profile/capsym-filter.h"
#include "symbols/capsym-module-private.h"

typedef struct
{
  gint32 pid; /* -1 in all of them or in none: any process */
  gint64 from;
  gint64 to; /* the first time after it */
} CapsymMarkSpan;

struct _CapsymFilter
{
  GObject parent_instance;

  GArray *pids; /* gint32 */
  GArray *tids;
  GPtrArray *comms; /* printable */
  gint64 from_ns;
  gint64 to_ns;
  gboolean inlines;
  gboolean kernel;
  gboolean native;
  CapsymWeight weight;
  char *event; /* or NULL */
  char *mark;  /* printable, or NULL */
  guint n_slowest;
  char *focus;       /* printable, or NULL */
  GPtrArray *hidden; /* printable */

  /* What capsym_filter_find_marks() made of `mark`: CapsymMarkSpan by pid and time, disjoint. */
  GArray *mark_spans;
};

/* The names are printable, or NULL. */
gboolean capsym_filter_takes_thread (const CapsymFilter *self, gint32 pid, gint32 tid,
                                     const char *process_name, const char *thread_name);

static inline gboolean
capsym_filter_chooses_threads (const CapsymFilter *self)
{
  return self->pids->len > 0 || self->tids->len > 0 || self->comms->len > 0;
}

static inline gboolean
capsym_filter_chooses_times (const CapsymFilter *self)
{
  return self->from_ns != G_MININT64 || self->to_ns != G_MAXINT64 || self->mark != NULL;
}

/* Whether it has a condition on whole samples. */
static inline gboolean
capsym_filter_chooses_samples (const CapsymFilter *self)
{
  return capsym_filter_chooses_threads (self) || capsym_filter_chooses_times (self)
         || self->focus != NULL;
}

static inline gboolean
capsym_filter_hides_frames (const CapsymFilter *self)
{
  return !self->kernel || !self->native || self->hidden->len > 0;
}

/* A filter that shows frames as @self does, and takes every sample of its event. */
CapsymFilter *capsym_filter_copy_for_all_samples (const CapsymFilter *self);
gboolean capsym_filter_shows_same_frames (const CapsymFilter *self, const CapsymFilter *other);

/* These are of the function @name, inlined or not, in @module. */
gboolean capsym_filter_hides (const CapsymFilter *self, const char *name,
                              const CapsymModule *module);
gboolean capsym_filter_is_focus (const CapsymFilter *self, const char *name,
                                 const CapsymModule *module);

/* The rest is in capsym-filter-time.c. */

/* The CapsymMark that pass the conditions on processes, times and marks, earliest first. One that
 * began before the recording counts from its start: GTK gives some a start of 0. */
GPtrArray *capsym_filter_list_marks (const CapsymFilter *self, CapsymCapture *capture,
                                     GCancellable *cancellable, GError **error);

/* Must come before capsym_filter_clip(). Fails if the filter names a mark that there is not. */
gboolean capsym_filter_find_marks (CapsymFilter *self, CapsymCapture *capture, GError **error);

/* Cuts @sample to the first and last of its time that is taken, and leaves it the share of its
 * weight that is taken. FALSE if it is all outside. @begin_time is the capture's. */
gboolean capsym_filter_clip (const CapsymFilter *self, gint64 begin_time, CapsymSample *sample);

/* How much of @sample's weight lies before @time. */
guint64 capsym_sample_weigh_before (const CapsymSample *sample, gint64 time);
