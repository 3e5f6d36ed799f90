/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Chooses the slices of a profile, and says which stand apart. */
#include "profile/capsym-slice-meter-private.h"

#include <math.h>

/* Short slices are a 400th of the whole, but at most 100 ms, so that a spike fills one. */
#define N_SHORT_SLICES 400
#define MAX_SHORT_NS (100 * CAPSYM_NS_PER_MS)
#define MIN_PERIODS 20
#define USUAL_FREQUENCY 1000

#define N_LONG_SLICES 20
#define MAX_REMARKS 12

#define BUSY_FACTOR 2
#define QUIET_FACTOR 3
#define MIN_DEVIATIONS 4

static CapsymSliceFacts *
get (const GArray *slices, guint index)
{
  return &g_array_index (slices, CapsymSliceFacts, index);
}

static double
get_length (const CapsymSliceFacts *slice)
{
  return (double)capsym_time_between (slice->from, slice->to);
}

/* The least of 1, 2, 5, 10, 20… that is at least @ns. */
static gint64
round_up (double ns)
{
  const double power = pow (10, floor (log10 (MAX (ns, 1))));

  return (gint64)(power * (ns <= power ? 1 : ns <= 2 * power ? 2 : ns <= 5 * power ? 5 : 10));
}

static gint64
choose_short_length (const CapsymEvent *event, double whole_ns)
{
  /* The nearest round period, since 999 Hz stands for a millisecond. */
  const double frequency
      = event->frequency != 0 ? 1.02 * (double)event->frequency : USUAL_FREQUENCY;
  const double least_ns
      = MAX (MIN_PERIODS * CAPSYM_NS_PER_SECOND / frequency, whole_ns / (CAPSYM_MAX_SLICES - 2));

  return round_up (MAX (least_ns, MIN (whole_ns / N_SHORT_SLICES, MAX_SHORT_NS)));
}

/* The end of the slice that has @time. Slices end at multiples of their length. */
static gint64
find_end (gint64 time, gint64 begin_time, gint64 length_ns)
{
  const gint64 into_ns = capsym_time_between (begin_time, time) % length_ns;

  return capsym_time_add (time, into_ns >= 0 ? length_ns - into_ns : -into_ns);
}

static int
compare_rates (gconstpointer a, gconstpointer b)
{
  const CapsymSliceFacts *left = a, *right = b;
  const double left_rate = (double)left->weight / get_length (left),
               right_rate = (double)right->weight / get_length (right);

  return CAPSYM_COMPARE (left_rate, right_rate);
}

static void
add_remark (CapsymSliceFacts *slice, const CapsymSliceFacts *median)
{
  const double scale = get_length (slice) / get_length (median);
  const double usual_weight = scale * (double)median->weight, usual_count = scale * median->count;
  const double weight = (double)slice->weight;

  if (weight > BUSY_FACTOR * usual_weight
      && slice->count - usual_count > MIN_DEVIATIONS * sqrt (usual_count + 4))
    slice->remark = CAPSYM_REMARK_BUSIER;
  else if (weight < usual_weight / QUIET_FACTOR
           && usual_count - slice->count > MIN_DEVIATIONS * sqrt (usual_count))
    slice->remark = CAPSYM_REMARK_QUIETER;
  else if (slice->unusual.total_weight > 0)
    slice->remark = CAPSYM_REMARK_DIFFERENT;
  slice->excess = MAX (fabs (weight - usual_weight), (double)slice->unusual.total_weight);
}

static void
add_remarks (GArray *slices)
{
  g_autoptr (GArray) sorted = g_array_copy (slices);

  g_array_sort (sorted, compare_rates);
  for (guint i = 0; i < slices->len; i++)
    add_remark (get (slices, i), get (sorted, sorted->len / 2));

  /* A recording is quiet before its program starts and after it ends. */
  for (guint i = 0; i < slices->len && get (slices, i)->remark == CAPSYM_REMARK_QUIETER; i++)
    get (slices, i)->remark = CAPSYM_REMARK_NONE;
  for (guint i = slices->len; i-- > 0 && get (slices, i)->remark == CAPSYM_REMARK_QUIETER;)
    get (slices, i)->remark = CAPSYM_REMARK_NONE;
}

static gboolean
is_same_spike (const CapsymSliceFacts *left, const CapsymSliceFacts *right)
{
  if (left->remark == CAPSYM_REMARK_NONE || right->remark == CAPSYM_REMARK_NONE)
    return FALSE;
  if (left->unusual.total_weight > 0 && right->unusual.total_weight > 0
      && left->unusual.group == right->unusual.group)
    return TRUE;
  return left->remark == right->remark && left->remark != CAPSYM_REMARK_DIFFERENT;
}

static void
join_spikes (GArray *slices)
{
  guint n_kept = 1;

  for (guint i = 1; i < slices->len; i++)
    {
      CapsymSliceFacts *last = get (slices, n_kept - 1), *next = get (slices, i);

      if (!is_same_spike (last, next))
        {
          *get (slices, n_kept++) = *next;
          continue;
        }
      last->to = next->to;
      last->excess += next->excess;
      last->remark = MIN (last->remark, next->remark);
    }
  g_array_set_size (slices, n_kept);
}

static int
compare_excess (gconstpointer a, gconstpointer b)
{
  return CAPSYM_COMPARE ((*(CapsymSliceFacts *const *)b)->excess,
                         (*(CapsymSliceFacts *const *)a)->excess);
}

static void
keep_greatest_remarks (GArray *slices)
{
  g_autoptr (GPtrArray) spikes = g_ptr_array_new ();

  for (guint i = 0; i < slices->len; i++)
    if (get (slices, i)->remark != CAPSYM_REMARK_NONE)
      g_ptr_array_add (spikes, get (slices, i));
  g_ptr_array_sort (spikes, compare_excess);
  for (guint i = MAX_REMARKS; i < spikes->len; i++)
    ((CapsymSliceFacts *)spikes->pdata[i])->remark = CAPSYM_REMARK_NONE;
}

static void
join_the_rest (GArray *slices, gint64 begin_time, gint64 length_ns)
{
  guint n_kept = 1;

  for (guint i = 1; i < slices->len; i++)
    {
      CapsymSliceFacts *last = get (slices, n_kept - 1), *next = get (slices, i);

      if (last->remark == CAPSYM_REMARK_NONE && next->remark == CAPSYM_REMARK_NONE
          && next->from < find_end (last->from, begin_time, length_ns))
        last->to = next->to;
      else
        *get (slices, n_kept++) = *next;
    }
  g_array_set_size (slices, n_kept);
}

/* The recording within the filter's range, and any samples that lie outside the recording. */
static CapsymSliceFacts
find_whole (const CapsymStacks *stacks, const CapsymCapture *capture, const CapsymFilter *filter)
{
  const gint64 end = filter->to_ns != G_MAXINT64
                         ? capsym_time_add (capture->begin_time, filter->to_ns)
                         : G_MAXINT64;
  CapsymSliceFacts whole = { capsym_time_add (capture->begin_time, MAX (filter->from_ns, 0)),
                             MIN (capture->end_time, end) };

  whole.from = MIN (whole.from, capsym_stacks_get_sample (stacks, 0)->time);
  whole.to = MAX (
      whole.to,
      capsym_time_add (capsym_stacks_get_sample (stacks, stacks->samples->len - 1)->time, 1));
  return whole;
}

GArray *
capsym_slices_cut (const CapsymStacks *stacks, const CapsymCapture *capture,
                   const CapsymFilter *filter, gint64 length_ns, GError **error)
{
  g_autoptr (GArray) slices = g_array_new (FALSE, FALSE, sizeof (CapsymSliceFacts));

  if (stacks->samples->len == 0)
    return g_steal_pointer (&slices);
  capsym_stacks_sort_samples (stacks);

  const CapsymSliceFacts whole = find_whole (stacks, capture, filter);
  const gint64 short_ns = length_ns != 0
                              ? length_ns
                              : choose_short_length (stacks->metric.event, get_length (&whole));
  CapsymSliceFacts slice = { .to = whole.from };

  do
    {
      slice = (CapsymSliceFacts){ slice.to, MIN (find_end (slice.to, capture->begin_time, short_ns),
                                                 whole.to) };
      g_array_append_val (slices, slice);
    }
  while (slice.to < whole.to && slices->len <= CAPSYM_MAX_SLICES);
  if (slices->len > CAPSYM_MAX_SLICES)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                   _ ("There would be over %d time slices; use a longer --slice, or select a "
                      "shorter range with --time"),
                   CAPSYM_MAX_SLICES);
      return NULL;
    }

  capsym_slices_measure (slices, stacks);
  add_remarks (slices);
  if (length_ns == 0)
    {
      join_spikes (slices);
      keep_greatest_remarks (slices);
      join_the_rest (slices, capture->begin_time, round_up (get_length (&whole) / N_LONG_SLICES));
      capsym_slices_measure (slices, stacks);
    }
  return g_steal_pointer (&slices);
}
