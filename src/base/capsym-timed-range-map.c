#include "base/capsym-timed-range-map-private.h"

#include "base/capsym-sort-private.h"

typedef struct
{
  guint64 start;
  guint64 end;
  gint64 from;
  gconstpointer value;
} Range;

struct _CapsymTimedRangeMap
{
  GArray *ranges;  /* once sealed, by time: a higher index wins */
  guint64 *bounds; /* leaf i is bounds[i] up to bounds[i + 1] */
  guint n_bounds;
  guint *node_starts; /* node n lists members[node_starts[n]] up to members[node_starts[n + 1]] */
  guint *members;
};

CapsymTimedRangeMap *
capsym_timed_range_map_new (void)
{
  CapsymTimedRangeMap *self = g_new0 (CapsymTimedRangeMap, 1);
  self->ranges = g_array_new (FALSE, FALSE, sizeof (Range));
  return self;
}

void
capsym_timed_range_map_free (CapsymTimedRangeMap *self)
{
  g_array_unref (self->ranges);
  g_free (self->bounds);
  g_free (self->node_starts);
  g_free (self->members);
  g_free (self);
}

void
capsym_timed_range_map_add (CapsymTimedRangeMap *self, guint64 start, guint64 end, gint64 from,
                            gconstpointer value)
{
  const Range range = { start, end, from, value };
  if (start < end)
    g_array_append_val (self->ranges, range);
}

static int
compare_times (gconstpointer a, gconstpointer b)
{
  return CAPSYM_COMPARE (((const Range *)a)->from, ((const Range *)b)->from);
}

/* Fills `bounds`, and returns for each range the indices of its start and its end there. */
static guint *
number_bounds (CapsymTimedRangeMap *self)
{
  const gsize n_ends = 2 * (gsize)self->ranges->len;
  g_autofree CapsymSortItem *ends = g_new (CapsymSortItem, n_ends);
  guint *indices = g_new0 (guint, n_ends);

  for (gsize i = 0; i < n_ends; i++)
    {
      const Range *range = &g_array_index (self->ranges, Range, i / 2);
      ends[i] = (CapsymSortItem){ .key = i % 2 == 0 ? range->start : range->end, .value = i };
    }
  capsym_sort_items (ends, n_ends);

  self->bounds = g_new (guint64, n_ends);
  for (gsize i = 0; i < n_ends; i++)
    {
      if (i == 0 || ends[i].key != ends[i - 1].key)
        self->bounds[self->n_bounds++] = ends[i].key;
      indices[ends[i].value] = self->n_bounds - 1;
    }
  return indices;
}

static void
visit (CapsymTimedRangeMap *self, guint node, guint range)
{
  if (self->members == NULL)
    self->node_starts[node]++;
  else
    self->members[--self->node_starts[node]] = range;
}

/* Visits the few nodes that together cover each range: first to count, then to fill. */
static void
visit_all (CapsymTimedRangeMap *self, const guint *indices)
{
  for (gsize range = self->ranges->len; range-- > 0;)
    {
      guint low = self->n_bounds + indices[2 * range],
            high = self->n_bounds + indices[2 * range + 1];
      for (; low < high; low /= 2, high /= 2)
        {
          if (low % 2 == 1)
            visit (self, low++, range);
          if (high % 2 == 1)
            visit (self, --high, range);
        }
    }
}

void
capsym_timed_range_map_seal (CapsymTimedRangeMap *self)
{
  if (self->ranges->len == 0)
    return;

  g_array_sort (self->ranges, compare_times);
  g_autofree guint *indices = number_bounds (self);
  const guint n_nodes = 2 * self->n_bounds;

  self->node_starts = g_new0 (guint, n_nodes + 1);
  visit_all (self, indices);
  for (guint node = 0; node < n_nodes; node++)
    self->node_starts[node + 1] += self->node_starts[node];
  self->members = g_new (guint, self->node_starts[n_nodes]);
  visit_all (self, indices);
}

gconstpointer
capsym_timed_range_map_lookup (const CapsymTimedRangeMap *self, guint64 address, gint64 time,
                               CapsymSpan *span)
{
  if (self == NULL)
    return NULL;

  const guint below = capsym_count_up_to (self->bounds, self->n_bounds, sizeof (guint64), address);
  capsym_span_narrow_addresses (span, below > 0 ? self->bounds[below - 1] : 0,
                                below < self->n_bounds ? self->bounds[below] - 1 : G_MAXUINT64);
  if (below == 0)
    return NULL;

  const Range *ranges = (const Range *)self->ranges->data, *best = NULL;
  for (guint node = self->n_bounds + below - 1; node > 0; node /= 2)
    {
      const guint first = self->node_starts[node], end = self->node_starts[node + 1];
      guint low = first, high = end;
      while (low < high)
        {
          const guint middle = low + (high - low) / 2;
          if (ranges[self->members[middle]].from <= time)
            low = middle + 1;
          else
            high = middle;
        }
      if (low < end)
        span->until = MIN (span->until, ranges[self->members[low]].from - 1);
      if (low > first && (best == NULL || &ranges[self->members[low - 1]] > best))
        best = &ranges[self->members[low - 1]];
    }
  if (best == NULL)
    return NULL;
  span->from = MAX (span->from, best->from);
  return best->value;
}
