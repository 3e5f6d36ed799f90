/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "profile/capsym-timeline.h"

#include "capture/capsym-sample-reader-private.h"
#include "process/capsym-name-history-private.h"
#include "profile/capsym-entry-private.h"
#include "profile/capsym-profile-private.h"

#define N_STATES (CAPSYM_THREAD_BLOCKED + 1)

/* Floats are exact enough for drawing, and take half the memory. */
typedef struct
{
  gint64 from_ns;
  float duration_ns;
  float weight;
} Stretch;

typedef struct
{
  CapsymSample last; /* only its ids and time */
  guint64 weights[N_STATES];
  GArray *stretches[N_STATES];
  CapsymEntry *entry;
} Thread;

struct _CapsymTimeline
{
  GObject parent_instance;
  GArray *threads;
  gboolean has_waits;
  gboolean is_time;
};

G_DEFINE_FINAL_TYPE (CapsymTimeline, capsym_timeline, G_TYPE_OBJECT)

static void
clear_thread (gpointer data)
{
  Thread *thread = data;

  for (guint state = 0; state < N_STATES; state++)
    g_array_unref (thread->stretches[state]);
  g_clear_object (&thread->entry);
}

static void
capsym_timeline_init (CapsymTimeline *self)
{
  self->threads = g_array_new (FALSE, FALSE, sizeof (Thread));
  g_array_set_clear_func (self->threads, clear_thread);
}

static void
capsym_timeline_finalize (GObject *object)
{
  CapsymTimeline *self = CAPSYM_TIMELINE (object);

  g_array_unref (self->threads);
  G_OBJECT_CLASS (capsym_timeline_parent_class)->finalize (object);
}

static void
capsym_timeline_class_init (CapsymTimelineClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = capsym_timeline_finalize;
}

guint
capsym_timeline_get_n_threads (CapsymTimeline *self)
{
  g_return_val_if_fail (CAPSYM_IS_TIMELINE (self), 0);
  return self->threads->len;
}

gboolean
capsym_timeline_has_waits (CapsymTimeline *self)
{
  g_return_val_if_fail (CAPSYM_IS_TIMELINE (self), FALSE);
  return self->has_waits;
}

gboolean
capsym_timeline_is_time (CapsymTimeline *self)
{
  g_return_val_if_fail (CAPSYM_IS_TIMELINE (self), FALSE);
  return self->is_time;
}

CapsymEntry *
capsym_timeline_get_thread (CapsymTimeline *self, guint thread)
{
  g_return_val_if_fail (CAPSYM_IS_TIMELINE (self) && thread < self->threads->len, NULL);
  return g_array_index (self->threads, Thread, thread).entry;
}

GArray *
capsym_timeline_list_rates (CapsymTimeline *self, guint thread, CapsymThreadState state,
                            gint64 from_ns, gint64 to_ns, guint n_slices)
{
  g_return_val_if_fail (CAPSYM_IS_TIMELINE (self) && thread < self->threads->len && state < N_STATES
                            && from_ns < to_ns,
                        NULL);

  const GArray *stretches = g_array_index (self->threads, Thread, thread).stretches[state];
  const double slices_per_ns = n_slices / (double)capsym_time_between (from_ns, to_ns);
  GArray *rates = g_array_set_size (g_array_new (FALSE, TRUE, sizeof (double)), n_slices);

  for (guint i = 0; i < stretches->len; i++)
    {
      const Stretch *stretch = &g_array_index (stretches, Stretch, i);
      const double left = (double)capsym_time_between (from_ns, stretch->from_ns) * slices_per_ns;
      const double right = left + stretch->duration_ns * slices_per_ns;

      if (left >= n_slices || right < 0)
        continue;
      if (left >= 0 && right <= (guint)left + 1)
        g_array_index (rates, double, (guint)left) += stretch->weight * slices_per_ns;
      else
        for (guint slice = (guint)MAX (left, 0); slice < n_slices && slice < right; slice++)
          g_array_index (rates, double, slice) += stretch->weight / stretch->duration_ns
                                                  * (MIN (right, slice + 1) - MAX (left, slice));
    }
  return rates;
}

typedef struct
{
  CapsymTimeline *timeline;
  const CapsymEvent *event;
  gint64 begin_time;
  CapsymInterner ids; /* a pid and tid for each thread */
} Reader;

static Thread *
ensure_thread (Reader *reader, const CapsymSample *sample)
{
  GArray *threads = reader->timeline->threads;
  const guint id = capsym_interner_add (&reader->ids, (gint32[]){ sample->pid, sample->tid },
                                        2 * sizeof (gint32));

  if (id == threads->len)
    {
      Thread thread = { { G_MININT64, sample->pid, sample->tid } };

      for (guint state = 0; state < N_STATES; state++)
        thread.stretches[state] = g_array_new (FALSE, FALSE, sizeof (Stretch));
      g_array_append_val (threads, thread);
    }
  return &g_array_index (threads, Thread, id);
}

static void
add_samples (const CapsymSample *samples, guint n_samples, guint worker, gpointer data)
{
  Reader *reader = data;

  for (const CapsymSample *sample = samples; sample < samples + n_samples; sample++)
    {
      if (!capsym_event_includes (reader->event, sample->event) || sample->weight == 0)
        continue;

      const CapsymThreadState state
          = sample->event->spent == CAPSYM_SPENT_BLOCKED ? CAPSYM_THREAD_BLOCKED
            : sample->event->spent == CAPSYM_SPENT_READY ? CAPSYM_THREAD_READY
                                                         : CAPSYM_THREAD_RUNNING;
      Thread *thread = ensure_thread (reader, sample);
      Stretch stretch = { capsym_time_between (reader->begin_time, sample->time),
                          (float)sample->duration_ns, (float)sample->weight };

      /* A clock's sample stands for the period before it. */
      if (reader->timeline->is_time && sample->duration_ns == 0)
        stretch = (Stretch){ capsym_time_between ((gint64)MIN (sample->weight, G_MAXINT64),
                                                  stretch.from_ns),
                             stretch.weight, stretch.weight };
      g_array_append_val (thread->stretches[state], stretch);
      capsym_weight_add (&thread->weights[state], sample->weight);
      thread->last.time = MAX (thread->last.time, capsym_sample_get_last_time (sample));
    }
}

static CapsymEntry *
new_entry (CapsymProfile *profile, const Thread *thread)
{
  const CapsymSample *last = &thread->last;
  const CapsymProcess *process
      = capsym_process_table_find (profile->symbolizer->processes, last->pid, last->time);
  g_autofree char *name = capsym_profile_dup_thread_name (profile, last);
  CapsymEntry *entry = capsym_entry_new (name, NULL, thread->weights[CAPSYM_THREAD_RUNNING], 0);

  for (guint state = 0; state < N_STATES; state++)
    capsym_weight_add (&entry->total_weight, thread->weights[state]);
  entry->pid = last->pid;
  entry->tid = last->tid;
  entry->process_name = capsym_dup_shown_name (
      process != NULL ? capsym_process_get_name (process, last->time) : NULL, last->pid);
  return entry;
}

static int
compare_running (gconstpointer a, gconstpointer b)
{
  return CAPSYM_COMPARE (((const Thread *)b)->weights[CAPSYM_THREAD_RUNNING],
                         ((const Thread *)a)->weights[CAPSYM_THREAD_RUNNING]);
}

CapsymTimeline *
capsym_profile_read_timeline (CapsymProfile *self, GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (CAPSYM_IS_PROFILE (self), NULL);

  CapsymCapture *capture = self->symbolizer->capture;
  const CapsymEvent *event = self->metric.event, *wall = capture->event_table.wall;
  g_autoptr (CapsymTimeline) timeline = g_object_new (CAPSYM_TYPE_TIMELINE, NULL);

  timeline->is_time = event->unit == CAPSYM_UNIT_NANOSECONDS && event->has_weights;
  timeline->has_waits = timeline->is_time && wall != NULL;

  Reader reader = { timeline, timeline->has_waits ? wall : event, capture->begin_time };
  const gboolean is_read = capsym_capture_foreach_samples (
      capture, 1, add_samples, &reader, &(CapsymProgress){ .cancellable = cancellable }, error);

  capsym_interner_clear (&reader.ids);
  if (!is_read)
    return NULL;
  g_array_sort (timeline->threads, compare_running);
  for (guint i = 0; i < timeline->threads->len; i++)
    {
      Thread *thread = &g_array_index (timeline->threads, Thread, i);

      thread->entry = new_entry (self, thread);
    }
  return g_steal_pointer (&timeline);
}
