/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A filter's conditions on time: a range, and marks. */
#include "profile/capsym-filter-private.h"

#define ANY_PID (-1)

static gint64
get_mark_end (CapsymMark *mark)
{
  return capsym_time_add (capsym_mark_get_time (mark), MAX (capsym_mark_get_duration (mark), 1));
}

static gboolean
has_name (CapsymMark *mark, const char *name)
{
  const char *group = capsym_mark_get_group (mark);

  return g_str_equal (name, capsym_mark_get_name (mark))
         || (g_str_has_prefix (name, group) && name[strlen (group)] == '/'
             && g_str_equal (name + strlen (group) + 1, capsym_mark_get_name (mark)));
}

static gboolean
takes_mark (const CapsymFilter *self, gint64 begin_time, CapsymMark *mark)
{
  const gint32 pid = capsym_mark_get_pid (mark);
  gboolean takes_pid = self->pids->len == 0 || pid <= 0;

  for (guint i = 0; i < self->pids->len; i++)
    takes_pid |= g_array_index (self->pids, gint32, i) == pid;
  return takes_pid && (self->mark == NULL || has_name (mark, self->mark))
         && capsym_time_between (begin_time, capsym_mark_get_time (mark)) < self->to_ns
         && capsym_time_between (begin_time, get_mark_end (mark)) > self->from_ns;
}

static int
compare_longest_first (gconstpointer a, gconstpointer b)
{
  return CAPSYM_COMPARE (capsym_mark_get_duration (*(CapsymMark *const *)b),
                         capsym_mark_get_duration (*(CapsymMark *const *)a));
}

GPtrArray *
capsym_filter_list_marks (const CapsymFilter *self, CapsymCapture *capture,
                          GCancellable *cancellable, GError **error)
{
  g_autoptr (GPtrArray) all = capsym_capture_list_marks (capture, cancellable, error);

  if (all == NULL)
    return NULL;

  GPtrArray *taken = g_ptr_array_new_with_free_func (g_object_unref);

  for (guint i = 0; i < all->len; i++)
    if (takes_mark (self, capture->begin_time, all->pdata[i]))
      g_ptr_array_add (taken, capsym_mark_dup_from (all->pdata[i], capture->begin_time));
  if (self->n_slowest > 0 && taken->len > self->n_slowest)
    {
      g_ptr_array_sort (taken, compare_longest_first);
      g_ptr_array_set_size (taken, (int)self->n_slowest);
      g_ptr_array_sort (taken, capsym_mark_compare_times);
    }
  return taken;
}

static int
compare_pids (gconstpointer a, gconstpointer b)
{
  return CAPSYM_COMPARE (((const CapsymMarkSpan *)a)->pid, ((const CapsymMarkSpan *)b)->pid);
}

static GArray *
list_spans (const GPtrArray *marks)
{
  GArray *spans = g_array_sized_new (FALSE, FALSE, sizeof (CapsymMarkSpan), marks->len);
  gboolean have_processes = TRUE;
  guint n_kept = 1;

  for (guint i = 0; i < marks->len; i++)
    have_processes &= capsym_mark_get_pid (marks->pdata[i]) > 0;
  for (guint i = 0; i < marks->len; i++)
    {
      CapsymMark *mark = marks->pdata[i];
      const CapsymMarkSpan span = { have_processes ? capsym_mark_get_pid (mark) : ANY_PID,
                                    capsym_mark_get_time (mark), get_mark_end (mark) };

      g_array_append_val (spans, span);
    }
  g_array_sort (spans, compare_pids);

  CapsymMarkSpan *all = (CapsymMarkSpan *)spans->data;

  for (guint i = 1; i < spans->len; i++)
    if (all[i].pid == all[n_kept - 1].pid && all[i].from <= all[n_kept - 1].to)
      all[n_kept - 1].to = MAX (all[n_kept - 1].to, all[i].to);
    else
      all[n_kept++] = all[i];
  return g_array_set_size (spans, n_kept);
}

gboolean
capsym_filter_find_marks (CapsymFilter *self, CapsymCapture *capture, GError **error)
{
  g_clear_pointer (&self->mark_spans, g_array_unref);
  if (self->mark == NULL)
    return TRUE;

  g_autoptr (GPtrArray) marks = capsym_filter_list_marks (self, capture, NULL, error);

  if (marks != NULL && marks->len > 0)
    self->mark_spans = list_spans (marks);
  else if (marks != NULL)
    g_set_error (
        error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
        _ ("No mark named “%s” matches the filters; “capsym report --by mark” lists the marks"),
        self->mark);
  return self->mark_spans != NULL;
}

guint64
capsym_sample_weigh_before (const CapsymSample *sample, gint64 time)
{
  const gint64 ns = capsym_time_between (sample->time, time);

  if (ns <= 0 || (guint64)ns >= sample->duration_ns)
    return ns <= 0 ? 0 : sample->weight;
  return MIN ((guint64)((double)sample->weight / (double)sample->duration_ns * (double)ns + 0.5),
              sample->weight);
}

/* The first of @spans that is of @pid and ends after @time, or else of a later pid, or their end.
 */
static const CapsymMarkSpan *
find_span (const GArray *spans, gint32 pid, gint64 time)
{
  const CapsymMarkSpan *first = (const CapsymMarkSpan *)spans->data;

  for (guint count = spans->len; count > 0;)
    {
      const CapsymMarkSpan *middle = first + count / 2;
      const gboolean is_before = middle->pid != pid ? middle->pid < pid : middle->to <= time;

      first = is_before ? middle + 1 : first;
      count = is_before ? (count - 1) / 2 : count / 2;
    }
  return first;
}

gboolean
capsym_filter_clip (const CapsymFilter *self, gint64 begin_time, CapsymSample *sample)
{
  if (!capsym_filter_chooses_times (self))
    return TRUE;

  const gint64 end = capsym_time_add (capsym_sample_get_last_time (sample), 1);
  const gint64 from = MAX (sample->time, capsym_time_add (begin_time, self->from_ns));
  const gint64 to
      = self->to_ns != G_MAXINT64 ? MIN (end, capsym_time_add (begin_time, self->to_ns)) : end;
  const CapsymMarkSpan always = { ANY_PID, G_MININT64, G_MAXINT64 };
  const CapsymMarkSpan *span = &always, *spans_end = span + 1;
  gint32 pid = ANY_PID;

  if (from >= to)
    return FALSE;
  if (self->mark != NULL)
    {
      span = (const CapsymMarkSpan *)self->mark_spans->data;
      spans_end = span + self->mark_spans->len;
      pid = span->pid == ANY_PID ? ANY_PID : sample->pid;
      span = find_span (self->mark_spans, pid, from);
    }

  gint64 first = G_MAXINT64, last = G_MININT64;
  guint64 weight = 0;

  for (; span < spans_end && span->pid == pid && span->from < to; span++)
    {
      first = MIN (first, MAX (span->from, from));
      last = MIN (span->to, to);
      weight += capsym_sample_weigh_before (sample, last)
                - capsym_sample_weigh_before (sample, MAX (span->from, from));
    }
  if (first >= last)
    return FALSE;
  sample->weight = weight;
  sample->time = first;
  sample->duration_ns = MIN (sample->duration_ns, (guint64)(last - first));
  return TRUE;
}
