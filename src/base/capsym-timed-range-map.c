/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The ranges are indexed by segment trees, so no pattern of overlaps makes look-ups slow. Such a
 * tree cannot grow. New ranges therefore get a tree of their own, and trees of similar size are
 * rebuilt as one, which keeps their number logarithmic. */
#include "base/capsym-timed-range-map-private.h"

#include "base/capsym-sort-private.h"

/* Fewer ranges than this are faster to scan than to index. */
#define MIN_TREE_SIZE 16

typedef struct
{
  guint64 start;
  guint64 end;
  gint64 from;
  gconstpointer value;
} Range;

/* Indexes `n_ranges` ranges from `first_range` on, which are sorted by time. */
typedef struct
{
  guint first_range;
  guint n_ranges;
  guint64 *bounds; /* sorted addresses; the tree's leaf i is bounds[i] up to bounds[i + 1] */
  guint n_bounds;
  guint *node_starts; /* node n lists members[node_starts[n]] up to members[node_starts[n + 1]] */
  guint *members;     /* indices of ranges, rising within each node */
} SegmentTree;

struct _CapsymTimedRangeMap
{
  GArray *ranges;
  GArray *trees; /* oldest and largest first */
  guint n_indexed;
};

static void
clear_tree (gpointer data)
{
  const SegmentTree *tree = data;

  g_free (tree->bounds);
  g_free (tree->node_starts);
  g_free (tree->members);
}

CapsymTimedRangeMap *
capsym_timed_range_map_new (void)
{
  CapsymTimedRangeMap *self = g_new0 (CapsymTimedRangeMap, 1);

  self->ranges = g_array_new (FALSE, FALSE, sizeof (Range));
  self->trees = g_array_new (FALSE, FALSE, sizeof (SegmentTree));
  g_array_set_clear_func (self->trees, clear_tree);
  return self;
}

void
capsym_timed_range_map_free (CapsymTimedRangeMap *self)
{
  g_array_unref (self->ranges);
  g_array_unref (self->trees);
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
compare_times (gconstpointer a, gconstpointer b, gpointer user_data)
{
  return CAPSYM_COMPARE (((const Range *)a)->from, ((const Range *)b)->from);
}

/* Fills `bounds`, and returns for each range the indices of its start and its end there. */
static guint *
number_bounds (SegmentTree *tree, const Range *ranges)
{
  const gsize n_ends = 2 * (gsize)tree->n_ranges;
  g_autofree CapsymSortItem *ends = g_new (CapsymSortItem, n_ends);
  guint *indices = g_new0 (guint, n_ends);

  for (gsize i = 0; i < n_ends; i++)
    ends[i] = (CapsymSortItem){ i % 2 == 0 ? ranges[i / 2].start : ranges[i / 2].end, i };
  capsym_sort_items (ends, n_ends);

  tree->bounds = g_new (guint64, n_ends);
  for (gsize i = 0; i < n_ends; i++)
    {
      if (i == 0 || ends[i].key != ends[i - 1].key)
        tree->bounds[tree->n_bounds++] = ends[i].key;
      indices[ends[i].value] = tree->n_bounds - 1;
    }
  return indices;
}

static void
visit (SegmentTree *tree, guint node, guint range)
{
  if (tree->members == NULL)
    tree->node_starts[node]++;
  else
    tree->members[--tree->node_starts[node]] = range;
}

/* Visits the few nodes that together cover each range. The first call counts, the second fills. */
static void
visit_all (SegmentTree *tree, const guint *indices)
{
  for (gsize range = tree->n_ranges; range-- > 0;)
    {
      guint low = tree->n_bounds + indices[2 * range];
      guint high = tree->n_bounds + indices[2 * range + 1];

      for (; low < high; low /= 2, high /= 2)
        {
          if (low % 2 == 1)
            visit (tree, low++, range);
          if (high % 2 == 1)
            visit (tree, --high, range);
        }
    }
}

static SegmentTree
build_tree (GArray *all_ranges, guint first_range)
{
  SegmentTree tree = { first_range, all_ranges->len - first_range };
  Range *ranges = &g_array_index (all_ranges, Range, first_range);

  /* This sort is stable, so among equal times the range added last stays last. */
  g_qsort_with_data (ranges, (int)tree.n_ranges, sizeof *ranges, compare_times, NULL);

  g_autofree guint *indices = number_bounds (&tree, ranges);
  const guint n_nodes = 2 * tree.n_bounds;

  tree.node_starts = g_new0 (guint, n_nodes + 1);
  visit_all (&tree, indices);
  for (guint node = 0; node < n_nodes; node++)
    tree.node_starts[node + 1] += tree.node_starts[node];
  tree.members = g_new (guint, tree.node_starts[n_nodes]);
  visit_all (&tree, indices);
  return tree;
}

void
capsym_timed_range_map_build_index (CapsymTimedRangeMap *self)
{
  guint first_range = self->n_indexed, n_kept = self->trees->len;

  if (self->ranges->len - first_range < MIN_TREE_SIZE)
    return;

  while (n_kept > 0
         && g_array_index (self->trees, SegmentTree, n_kept - 1).n_ranges / 2
                <= self->ranges->len - first_range)
    first_range = g_array_index (self->trees, SegmentTree, --n_kept).first_range;
  g_array_set_size (self->trees, n_kept);

  const SegmentTree tree = build_tree (self->ranges, first_range);
  g_array_append_val (self->trees, tree);
  self->n_indexed = self->ranges->len;
}

/* Of two ranges at one address, the one that wins, being later. @best may be NULL. */
static const Range *
choose_later (const Range *best, const Range *range)
{
  return best == NULL || range->from > best->from || (range->from == best->from && range > best)
             ? range
             : best;
}

static const Range *
search_tree (const SegmentTree *tree, const Range *ranges, guint64 address, gint64 time,
             CapsymSpan *span, const Range *best)
{
  const guint below = capsym_count_up_to (tree->bounds, tree->n_bounds, sizeof (guint64), address);

  capsym_span_narrow_addresses (span, below > 0 ? tree->bounds[below - 1] : 0,
                                below < tree->n_bounds ? tree->bounds[below] - 1 : G_MAXUINT64);

  for (guint node = below > 0 ? tree->n_bounds + below - 1 : 0; node > 0; node /= 2)
    {
      const guint first = tree->node_starts[node], end = tree->node_starts[node + 1];
      guint low = first, high = end;

      while (low < high)
        {
          const guint middle = low + (high - low) / 2;

          if (ranges[tree->members[middle]].from <= time)
            low = middle + 1;
          else
            high = middle;
        }

      if (low < end)
        span->until = MIN (span->until, ranges[tree->members[low]].from - 1);
      if (low > first)
        best = choose_later (best, &ranges[tree->members[low - 1]]);
    }
  return best;
}

static const Range *
try_range (const Range *range, guint64 address, gint64 time, CapsymSpan *span, const Range *best)
{
  if (address < range->start)
    capsym_span_narrow_addresses (span, 0, range->start - 1);
  else if (address >= range->end)
    capsym_span_narrow_addresses (span, range->end, G_MAXUINT64);
  else
    {
      capsym_span_narrow_addresses (span, range->start, range->end - 1);
      if (range->from <= time)
        return choose_later (best, range);
      span->until = MIN (span->until, range->from - 1);
    }
  return best;
}

gconstpointer
capsym_timed_range_map_lookup (const CapsymTimedRangeMap *self, guint64 address, gint64 time,
                               CapsymSpan *span)
{
  if (self == NULL)
    return NULL;

  const Range *ranges = (const Range *)self->ranges->data, *best = NULL;

  for (guint i = 0; i < self->trees->len; i++)
    {
      const SegmentTree *tree = &g_array_index (self->trees, SegmentTree, i);

      best = search_tree (tree, ranges + tree->first_range, address, time, span, best);
    }
  for (guint i = self->n_indexed; i < self->ranges->len; i++)
    best = try_range (&ranges[i], address, time, span, best);

  if (best == NULL)
    return NULL;
  span->from = MAX (span->from, best->from);
  return best->value;
}
