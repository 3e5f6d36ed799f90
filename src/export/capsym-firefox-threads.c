/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Each thread's samples and markers. */
#include "export/capsym-firefox-private.h"

/* A sample there has no duration, so a long one is cut into pieces, at most so many in the whole.
 */
#define N_PIECES 1000
#define MIN_WAIT_NS CAPSYM_NS_PER_MS

typedef struct
{
  const CapsymTask *task; /* of its latest sample */
  GArray *samples;        /* CapsymTimedSample, in time order */
  GPtrArray *waits;       /* CapsymTimedSample */
  GPtrArray *marks;
  guint generation; /* how many earlier programs had its pid */
} Thread;

static const CapsymTask no_task = { "", "", 0, 0 };

static void
clear_thread (gpointer data)
{
  Thread *thread = data;

  g_array_unref (thread->samples);
  g_ptr_array_unref (thread->waits);
  g_ptr_array_unref (thread->marks);
}

static Thread *
add_thread (GArray *threads, const CapsymTask *task)
{
  const Thread thread = { task, g_array_new (FALSE, FALSE, sizeof (CapsymTimedSample)),
                          g_ptr_array_new (), g_ptr_array_new () };

  g_array_append_val (threads, thread);
  return &g_array_index (threads, Thread, threads->len - 1);
}

static void
add_pieces (const CapsymFirefox *self, Thread *thread, const CapsymTimedSample *whole)
{
  const CapsymSample sample
      = { whole->time, .weight = whole->weight, .duration_ns = whole->duration_ns };
  const gint64 step_ns
      = MAX (MAX (self->duration_ns, (gint64)whole->duration_ns) / N_PIECES, CAPSYM_NS_PER_MS);
  const gint64 n_pieces = self->stacks->metric.weight == CAPSYM_WEIGHT_SAMPLES
                              ? 1
                              : MAX ((gint64)whole->duration_ns / step_ns, 1);
  guint64 taken = 0;

  for (gint64 i = 0; i < n_pieces; i++)
    {
      CapsymTimedSample piece = *whole;

      piece.time = capsym_time_add (whole->time, i * step_ns);
      piece.weight
          = (i + 1 < n_pieces
                 ? capsym_sample_weigh_before (&sample, capsym_time_add (piece.time, step_ns))
                 : whole->weight)
            - taken;
      taken += piece.weight;
      g_array_append_val (thread->samples, piece);
    }
}

/* A sample that weighs much less than it lasts sums up several short waits. */
static gboolean
is_one_long_wait (const CapsymTimedSample *sample)
{
  return sample->duration_ns >= MIN_WAIT_NS
         && sample->weight >= (guint64)sample->duration_ns / 10 * 9;
}

/* The stacks' threads differ by name and event too, and those of one tid are together. */
static void
add_samples (const CapsymFirefox *self, GArray *threads)
{
  const CapsymStacks *stacks = self->stacks;
  g_autofree guint *ids = g_new (guint, stacks->threads->len);
  g_autoptr (GHashTable) generations = g_hash_table_new (NULL, NULL);
  g_autofree gboolean *is_sampled = g_new0 (gboolean, stacks->threads->len);
  const CapsymTask *last = NULL;

  for (guint i = 0; i < stacks->samples->len; i++)
    is_sampled[capsym_stacks_get_sample (stacks, i)->thread] = TRUE;
  for (guint i = 0; i < stacks->threads->len; i++)
    {
      const CapsymTask *task = capsym_stacks_get_thread (stacks, i);
      gpointer pid = GINT_TO_POINTER (task->pid);

      if (!is_sampled[i])
        continue;

      const gboolean is_same_process = last != NULL && last->pid == task->pid
                                       && g_str_equal (last->process_name, task->process_name);
      const guint n_programs
          = GPOINTER_TO_UINT (g_hash_table_lookup (generations, pid)) + !is_same_process;

      g_hash_table_insert (generations, pid, GUINT_TO_POINTER (n_programs));
      if (!is_same_process || last->tid != task->tid)
        add_thread (threads, task)->generation = n_programs - 1;
      ids[i] = threads->len - 1;
      last = task;
    }

  capsym_stacks_sort_samples (stacks);
  for (guint i = 0; i < stacks->samples->len; i++)
    {
      const CapsymTimedSample *sample = capsym_stacks_get_sample (stacks, i);
      Thread *thread = &g_array_index (threads, Thread, ids[sample->thread]);

      thread->task = capsym_stacks_get_thread (stacks, sample->thread);
      if (thread->task->metric == 0)
        add_pieces (self, thread, sample);
      else if (is_one_long_wait (sample))
        g_ptr_array_add (thread->waits, (gpointer)sample);
    }
}

static int
compare_busiest_first (gconstpointer a, gconstpointer b)
{
  return CAPSYM_COMPARE (((const Thread *)b)->samples->len, ((const Thread *)a)->samples->len);
}

/* A mark has no thread. It goes to its process's main thread, else to the busiest one. */
static void
add_marks (GArray *threads, const GPtrArray *marks)
{
  g_autoptr (GHashTable) by_pid = g_hash_table_new (NULL, NULL);
  const guint n_sampled = threads->len;

  for (guint only_main = FALSE; only_main <= TRUE; only_main++)
    for (guint i = n_sampled; i-- > 0;)
      {
        const CapsymTask *task = g_array_index (threads, Thread, i).task;

        if (!only_main || task->tid == task->pid)
          g_hash_table_insert (by_pid, GINT_TO_POINTER (task->pid), GUINT_TO_POINTER (i));
      }
  for (guint i = 0; i < marks->len; i++)
    {
      gpointer index = GUINT_TO_POINTER (n_sampled);

      if (!g_hash_table_lookup_extended (
              by_pid, GINT_TO_POINTER (capsym_mark_get_pid (marks->pdata[i])), NULL, &index)
          && threads->len == n_sampled)
        add_thread (threads, &no_task);
      g_ptr_array_add (g_array_index (threads, Thread, GPOINTER_TO_UINT (index)).marks,
                       marks->pdata[i]);
    }
}

static double
get_ms (const CapsymFirefox *self, gint64 time, gint64 later_ns)
{
  return ((double)capsym_time_between (self->begin_time, time) + (double)later_ns)
         / CAPSYM_NS_PER_MS;
}

static guint
get_stack_id (const CapsymFirefox *self, const CapsymTimedSample *sample)
{
  return self->stack_ids[capsym_stacks_get_row (self->stacks, sample->row)->stack];
}

static int
compare_times (gconstpointer a, gconstpointer b)
{
  return CAPSYM_COMPARE (((const CapsymTimedSample *)a)->time,
                         ((const CapsymTimedSample *)b)->time);
}

static void
write_samples (const CapsymFirefox *self, GArray *all)
{
  const CapsymMetric *metric = &self->stacks->metric;
  const CapsymTimedSample *samples = (const CapsymTimedSample *)all->data;
  const gboolean is_counted = metric->weight == CAPSYM_WEIGHT_SAMPLES;
  const gboolean is_time
      = metric->event->unit == CAPSYM_UNIT_NANOSECONDS && metric->event->has_weights;
  const double ns_per_weight = is_counted ? (double)metric->event->period : 1;
  CapsymJsonStream *json = self->json;

  g_array_sort (all, compare_times);
  capsym_json_stream_open (json, "samples", '{');
  capsym_json_stream_add_integer (json, "length", all->len);
  CAPSYM_FIREFOX_COLUMN (json, "stack", capsym_json_stream_add_integer, all->len,
                         get_stack_id (self, &samples[i]));
  CAPSYM_FIREFOX_COLUMN (json, "time", capsym_json_stream_add_double, all->len,
                         get_ms (self, samples[i].time, 0));
  capsym_json_stream_add_string (json, "weightType",
                                 metric->weight == CAPSYM_WEIGHT_BYTES ? "bytes"
                                 : is_time && !is_counted              ? "tracing-ms"
                                                                       : "samples");
  if (is_counted)
    capsym_json_stream_add (json, "weight", "null");
  else
    CAPSYM_FIREFOX_COLUMN (json, "weight", capsym_json_stream_add_double, all->len,
                           (double)samples[i].weight / (is_time ? CAPSYM_NS_PER_MS : 1));

  /* The height of the thread's graph. */
  if (is_time && ns_per_weight > 0)
    CAPSYM_FIREFOX_COLUMN (json, "threadCPUDelta", capsym_json_stream_add_double, all->len,
                           samples[i].spent <= CAPSYM_SPENT_RUNNING
                               ? (double)samples[i].weight * ns_per_weight / 1000
                               : 0);
  capsym_json_stream_close (json, '}');
}

static void
write_marker_data (const CapsymFirefox *self, const Thread *thread)
{
  CapsymJsonStream *json = self->json;

  capsym_json_stream_open (json, "data", '[');
  for (guint i = 0; i < thread->marks->len; i++)
    {
      capsym_json_stream_open (json, NULL, '{');
      capsym_json_stream_add_string (json, "type", "Mark");
      capsym_json_stream_add_string (json, "group",
                                     capsym_mark_get_group (thread->marks->pdata[i]));
      capsym_json_stream_add_string (json, "message",
                                     capsym_mark_get_message (thread->marks->pdata[i]));
      capsym_json_stream_close (json, '}');
    }
  for (guint i = 0; i < thread->waits->len; i++)
    {
      const CapsymTimedSample *wait = thread->waits->pdata[i];

      capsym_json_stream_open (json, NULL, '{');
      capsym_json_stream_add_string (json, "type", "Wait");
      capsym_json_stream_open (json, "cause", '{');
      capsym_json_stream_add_integer (json, "stack", get_stack_id (self, wait));
      capsym_json_stream_add_double (json, "time", get_ms (self, wait->time, 0));
      capsym_json_stream_close (json, '}');
      capsym_json_stream_close (json, '}');
    }
  capsym_json_stream_close (json, ']');
}

typedef struct
{
  guint name;
  guint category;
  gint64 time;
  gint64 duration_ns;
} Marker;

static void
write_markers (CapsymFirefox *self, const Thread *thread)
{
  const guint n_marks = thread->marks->len, count = n_marks + thread->waits->len;
  g_autofree Marker *markers = g_new (Marker, count);
  CapsymJsonStream *json = self->json;

  for (guint i = 0; i < n_marks; i++)
    {
      CapsymMark *mark = thread->marks->pdata[i];

      markers[i] = (Marker){ capsym_firefox_intern (self, capsym_mark_get_name (mark)),
                             CAPSYM_FIREFOX_MARK_CATEGORY, capsym_mark_get_time (mark),
                             MAX (capsym_mark_get_duration (mark), 0) };
    }
  for (guint i = n_marks; i < count; i++)
    {
      const CapsymTimedSample *wait = thread->waits->pdata[i - n_marks];

      markers[i] = (Marker){ capsym_firefox_intern (self, _ ("Blocked")),
                             CAPSYM_FIREFOX_WAIT_CATEGORY, wait->time, wait->duration_ns };
    }

  capsym_json_stream_open (json, "markers", '{');
  capsym_json_stream_add_integer (json, "length", count);
  CAPSYM_FIREFOX_COLUMN (json, "name", capsym_json_stream_add_integer, count, markers[i].name);
  CAPSYM_FIREFOX_COLUMN (json, "category", capsym_json_stream_add_integer, count,
                         markers[i].category);
  CAPSYM_FIREFOX_COLUMN (json, "startTime", capsym_json_stream_add_double, count,
                         get_ms (self, markers[i].time, 0));
  CAPSYM_FIREFOX_COLUMN (json, "endTime", capsym_json_stream_add_double, count,
                         get_ms (self, markers[i].time, markers[i].duration_ns));

  /* 0 is an instant, and 1 an interval. */
  CAPSYM_FIREFOX_COLUMN (json, "phase", capsym_json_stream_add_integer, count,
                         markers[i].duration_ns > 0);
  write_marker_data (self, thread);
  capsym_json_stream_close (json, '}');
}

/* Ids must differ there, also where a pid ran several programs. */
static char *
dup_id (const Thread *thread, gint32 id)
{
  return thread->generation > 0 ? g_strdup_printf ("%d.%u", id, thread->generation)
                                : g_strdup_printf ("%d", id);
}

static void
write_thread (CapsymFirefox *self, const Thread *thread)
{
  const CapsymTask *task = thread->task;
  g_autofree char *pid = dup_id (thread, task->pid), *tid = dup_id (thread, task->tid);
  CapsymJsonStream *json = self->json;

  capsym_json_stream_open (json, NULL, '{');
  capsym_json_stream_add_string (json, "name", task != &no_task ? task->thread_name : _ ("Marks"));
  capsym_json_stream_add_string (json, "processName",
                                 task != &no_task ? task->process_name : _ ("Marks"));
  capsym_json_stream_add_string (json, "pid", pid);
  capsym_json_stream_add_string (json, "tid", tid);
  capsym_json_stream_add (json, "isMainThread", task->pid == task->tid ? "true" : "false");
  capsym_json_stream_add (
      json, NULL,
      "\"processType\":\"default\",\"processStartupTime\":0,\"processShutdownTime\":null,"
      "\"registerTime\":0,\"unregisterTime\":null,\"pausedRanges\":[],\"showMarkersInTimeline\":"
      "true");
  write_samples (self, thread->samples);
  write_markers (self, thread);
  capsym_json_stream_close (json, '}');
}

char *
capsym_firefox_write_threads (CapsymFirefox *self, const GPtrArray *marks)
{
  g_autoptr (GArray) threads = g_array_new (FALSE, FALSE, sizeof (Thread));

  g_array_set_clear_func (threads, clear_thread);
  add_samples (self, threads);
  g_array_sort (threads, compare_busiest_first);
  add_marks (threads, marks);
  if (threads->len == 0)
    add_thread (threads, &no_task);

  capsym_json_stream_open (self->json, "threads", '[');
  for (guint i = 0; i < threads->len; i++)
    write_thread (self, &g_array_index (threads, Thread, i));
  capsym_json_stream_close (self->json, ']');
  return dup_id (&g_array_index (threads, Thread, 0), g_array_index (threads, Thread, 0).task->pid);
}
