/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The differential flame graph. A stack is as wide as the greater of its two costs, so what
 * vanished keeps its place. Only significant changes get a colour. */
#include "export/capsym-export-events-private.h"

#include "base/capsym-text-private.h"
#include "export/capsym-flame-graph-private.h"
#include "profile/capsym-change-private.h"
#include "profile/capsym-comparison-private.h"

#include <math.h>

/* Widths are whole numbers, and the graph has about this many. */
#define N_UNITS 1e12

#define UNCHANGED_COLOUR 0xe2e2e4
#define GONE_COLOUR 0xb9a4e0

static const guint8 pale_red[] = { 252, 205, 195 }, red[] = { 240, 96, 80 };
static const guint8 pale_blue[] = { 200, 222, 250 }, blue[] = { 98, 160, 234 };

/* A node of the comparison's tree, with all that is below it. */
typedef struct
{
  const CapsymEntry *entry; /* NULL in the root */
  double costs[CAPSYM_N_SIDES];
  guint64 own_width;
  guint64 width;
  gboolean has_rise; /* in a function whose own change is significant */
  gboolean has_fall;
  guint position;    /* among the drawn ones */
  guint first_child; /* these two are 0 if there is none */
  guint next_sibling;
} Frame;

static double
get_own_cost (const CapsymComparison *comparison, guint node, CapsymSide side)
{
  return g_array_index (comparison->nodes, CapsymComparedNode, node).sums[side]
         / comparison->runs[side]->len;
}

static void
sum_frames (CapsymComparison *comparison, Frame *frames)
{
  g_autoptr (GPtrArray) changes = capsym_comparison_list_by_row (comparison);
  double whole = 0;

  for (guint i = 1; i < comparison->nodes->len; i++)
    whole += MAX (get_own_cost (comparison, i, 0), get_own_cost (comparison, i, 1));

  /* A node comes after its parent. */
  for (guint i = comparison->nodes->len; i-- > 1;)
    {
      const CapsymComparedNode *node = &g_array_index (comparison->nodes, CapsymComparedNode, i);
      CapsymChange *change = changes->pdata[node->row];
      Frame *frame = &frames[i], *parent = &frames[node->parent];
      double own[CAPSYM_N_SIDES];

      for (guint side = 0; side < CAPSYM_N_SIDES; side++)
        {
          own[side] = get_own_cost (comparison, i, side);
          frame->costs[side] += own[side];
          parent->costs[side] += frame->costs[side];
        }
      if (MAX (own[0], own[1]) > 0 && capsym_change_is_significant (change))
        *(capsym_change_get_difference (change) > 0 ? &frame->has_rise : &frame->has_fall) = TRUE;
      frame->entry = comparison->entries->pdata[node->row];
      frame->own_width = whole > 0 ? (guint64)(MAX (own[0], own[1]) / whole * N_UNITS) : 0;
      frame->width += frame->own_width;
      parent->width += frame->width;
      parent->has_rise |= frame->has_rise;
      parent->has_fall |= frame->has_fall;
    }
}

static int
compare_names (gconstpointer a, gconstpointer b, gpointer frames)
{
  return strcmp (((const Frame *)frames)[*(const guint *)a].entry->name,
                 ((const Frame *)frames)[*(const guint *)b].entry->name);
}

/* Links the frames that are wide enough, by name. */
static void
link_frames (const GArray *nodes, Frame *frames)
{
  g_autoptr (GArray) order = g_array_new (FALSE, FALSE, sizeof (guint));

  for (guint i = 1; i < nodes->len; i++)
    if (frames[i].width >= frames[0].width / CAPSYM_FLAME_FINEST_PART)
      g_array_append_val (order, i);
  g_array_sort_with_data (order, compare_names, frames);
  for (guint i = order->len; i-- > 0;)
    {
      const guint index = g_array_index (order, guint, i);
      Frame *parent = &frames[g_array_index (nodes, CapsymComparedNode, index).parent];

      frames[index].next_sibling = parent->first_child;
      parent->first_child = index;
    }
}

/* The frame after @index in depth-first order, or 0. */
static guint
find_next (const GArray *nodes, const Frame *frames, guint index)
{
  if (frames[index].first_child != 0)
    return frames[index].first_child;
  while (index != 0 && frames[index].next_sibling == 0)
    index = g_array_index (nodes, CapsymComparedNode, index).parent;
  return frames[index].next_sibling;
}

static char *
dup_amounts (CapsymComparison *comparison, const Frame *frame)
{
  g_autofree char *before = capsym_comparison_format_cost (comparison, frame->costs[0]);
  g_autofree char *after = capsym_comparison_format_cost (comparison, frame->costs[1]);

  return g_strdup_printf ("%s → %s", before, after);
}

static void
choose_colour (const Frame *frame, CapsymFlameFrame *drawn)
{
  const double before = frame->costs[CAPSYM_SIDE_OLD], after = frame->costs[CAPSYM_SIDE_NEW];

  /* Twice or half the cost has the full colour. */
  const guint strength
      = before != after ? (guint)MIN (510 * fabs (after - before) / MAX (before, after), 255) : 0;

  drawn->keyword = "unchanged";
  drawn->colour = UNCHANGED_COLOUR;
  if (after > before && frame->has_rise)
    {
      drawn->keyword = "more";
      drawn->colour = capsym_colour_mix (pale_red, red, strength);
    }
  else if (after < before && frame->has_fall)
    {
      drawn->keyword = after > 0 ? "less" : "gone";
      drawn->colour = after > 0 ? capsym_colour_mix (pale_blue, blue, strength) : GONE_COLOUR;
    }
  else if (after == 0 && before > 0)
    drawn->keyword = "gone";
}

typedef struct
{
  CapsymComparison *comparison;
  const Frame *frames;
} Picture;

static CapsymFlameFrame
describe (const CapsymFlameNode *node, gpointer data)
{
  const Picture *picture = data;
  const Frame *frame = &picture->frames[node->item];
  const CapsymEntry *entry = frame->entry;
  CapsymFlameFrame drawn = {
    g_strdup (entry != NULL ? entry->name : _ ("all")),
    node->parent != 0 && entry != NULL ? g_strdup (capsym_path_get_name (entry->module)) : NULL,
    dup_amounts (picture->comparison, frame),
  };

  choose_colour (frame, &drawn);
  return drawn;
}

static GArray *
list_nodes (const GArray *compared, Frame *frames)
{
  GArray *nodes = g_array_new (FALSE, FALSE, sizeof (CapsymFlameNode));
  guint index = 0;

  link_frames (compared, frames);
  do
    {
      Frame *frame = &frames[index];
      const Frame *parent = &frames[g_array_index (compared, CapsymComparedNode, index).parent];

      frame->position = nodes->len;
      g_array_append_vals (
          nodes, &(CapsymFlameNode){ parent->position, index, frame->own_width, frame->width }, 1);
    }
  while ((index = find_next (compared, frames, index)) != 0);
  return nodes;
}

static GPtrArray *
list_description (CapsymComparison *comparison)
{
  GPtrArray *lines = g_ptr_array_new_with_free_func (g_free);
  g_auto (GStrv) warnings = capsym_comparison_dup_warnings (comparison);

  g_ptr_array_add (lines, capsym_comparison_dup_method (comparison));
  g_ptr_array_add (lines,
                   g_strdup (_ ("Each stack is as wide as the greater of its old and new cost.")));
  if (*comparison->filters != '\0')
    g_ptr_array_add (lines, g_strconcat ("Filters: ", comparison->filters, NULL));
  for (guint i = 0; warnings[i] != NULL; i++)
    g_ptr_array_add (lines, g_strconcat (CAPSYM_WARNING_KEY, ": ", warnings[i], NULL));
  return lines;
}

gboolean
capsym_comparison_write_svg (CapsymComparison *self, const char *path, GCancellable *cancellable,
                             GError **error)
{
  g_return_val_if_fail (capsym_comparison_has_both_sides (self)
                            && self->flags & CAPSYM_COMPARISON_STACKS && path != NULL,
                        FALSE);

  g_autoptr (CapsymExportFile) file
      = capsym_export_file_new (path, FALSE, self->first_capture, cancellable, error);

  if (file == NULL)
    return FALSE;

  g_autofree Frame *frames = g_new0 (Frame, self->nodes->len);

  sum_frames (self, frames);

  const CapsymLegendItem legend[] = { { _ ("more"), capsym_colour_mix (pale_red, red, 255) },
                                      { _ ("less"), capsym_colour_mix (pale_blue, blue, 255) },
                                      { _ ("gone"), GONE_COLOUR },
                                      { _ ("within the noise"), UNCHANGED_COLOUR },
                                      { NULL } };
  g_autofree char *amounts = dup_amounts (self, frames);
  g_autoptr (GPtrArray) description = list_description (self);
  g_autoptr (GArray) nodes = list_nodes (self->nodes, frames);
  const CapsymFlameHead head = { self->metric.event->name, amounts, legend, description };

  return capsym_flame_graph_write (file, &head, nodes, describe, &(Picture){ self, frames }, error)
         && capsym_export_file_finish (file, error);
}
