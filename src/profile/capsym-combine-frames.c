/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "profile/capsym-combine-private.h"

typedef struct
{
  CapsymProfileFunction function;
  CapsymLocation location;
  guint index; /* in `frame_ids` */
} Frame;

static int
compare_functions (const CapsymProfileFunction *left, const CapsymProfileFunction *right)
{
  int order = left->name != right->name ? strcmp (left->name, right->name) : 0;
  if (order == 0 && left->module != right->module)
    order = strcmp (left->module->path, right->module->path);
  return order;
}

static int
compare_locations (const CapsymLocation *left, const CapsymLocation *right)
{
  const CapsymFunction *a = left->function, *b = right->function;
  const guint64 keys[][2] = {
    { a->module->kind, b->module->kind },
    { a->module->index, b->module->index },
    { a->offset, b->offset },
    { a->size, b->size },
    { left->offset, right->offset },
    { left->line != NULL ? left->line->index + 1 : 0,
      right->line != NULL ? right->line->index + 1 : 0 },
    { left->bias, right->bias },
  };
  int order = g_strcmp0 (a->module->build_id, b->module->build_id);

  for (gsize i = 0; order == 0 && i < G_N_ELEMENTS (keys); i++)
    order = CAPSYM_COMPARE (keys[i][0], keys[i][1]);
  return order;
}

static int
compare_frames (gconstpointer a, gconstpointer b)
{
  const Frame *left = a, *right = b;
  const int order = compare_functions (&left->function, &right->function);
  return order != 0 ? order : compare_locations (&left->location, &right->location);
}

static void
append_frame (const CapsymStackCombiner *combiner, GArray *frames, const char *name,
              CapsymLocation location)
{
  const CapsymModule *module = location.function->module;

  if (!capsym_filter_hides (combiner->filter, name, module))
    g_array_append_vals (frames, &(Frame){ { name, module }, location, frames->len }, 1);
}

static void
append_frames (const CapsymStackCombiner *combiner, GArray *frames, CapsymLocation location)
{
  for (; combiner->filter->inlines && location.line != NULL && location.line->caller != NULL;
       location.line = location.line->caller)
    append_frame (combiner, frames, location.line->inlined, location);
  append_frame (combiner, frames, location.function->name, location);
}

static GArray *
list_frames (CapsymStackCombiner *combiner)
{
  GArray *frames = g_array_new (FALSE, FALSE, sizeof (Frame));
  const CapsymSymbolizer *symbolizer = combiner->symbolizer;
  const CapsymFunction *const leaves[] = { [CAPSYM_SPENT_UNKNOWN] = symbolizer->unknown,
                                           [CAPSYM_SPENT_RUNNING] = symbolizer->running,
                                           [CAPSYM_SPENT_READY] = symbolizer->ready,
                                           [CAPSYM_SPENT_BLOCKED] = symbolizer->blocked };
  gboolean may_need_leaf[G_N_ELEMENTS (leaves)] = { FALSE }, has_cut_stack = FALSE;

  for (CapsymCounterResult *part = combiner->parts; part < combiner->parts + combiner->n_parts;
       part++)
    for (guint i = 0; i < part->counter.stacks.n_keys; i++)
      {
        const CapsymCountedStack stack = capsym_stack_counter_get_stack (&part->counter, i);

        may_need_leaf[stack.spent] |= stack.depth == 0 || stack.spent != CAPSYM_SPENT_UNKNOWN;
        has_cut_stack |= stack.end == CAPSYM_STACK_END_CUT;
      }
  for (gsize i = 0; i < G_N_ELEMENTS (leaves); i++)
    {
      combiner->leaf_frames[i] = frames->len;
      if (may_need_leaf[i])
        append_frames (combiner, frames, (CapsymLocation){ leaves[i] });
    }
  combiner->cut_frame = frames->len;
  if (has_cut_stack)
    append_frames (combiner, frames, (CapsymLocation){ symbolizer->cut });

  for (CapsymCounterResult *part = combiner->parts; part < combiner->parts + combiner->n_parts;
       part++)
    {
      const CapsymInterner *locations = &part->counter.namer.locations;

      part->first_frames = g_new (guint, locations->n_keys + 1);
      part->first_frames[0] = frames->len;
      for (guint i = 0; i < locations->n_keys; i++)
        {
          append_frames (combiner, frames,
                         *(const CapsymLocation *)capsym_interner_get (locations, i));
          part->first_frames[i + 1] = frames->len;
        }
    }
  return frames;
}

void
capsym_combine_frames (CapsymStackCombiner *combiner)
{
  const gboolean keeps_locations
      = combiner->detail & (CAPSYM_DETAIL_LINE | CAPSYM_DETAIL_OFFSET | CAPSYM_DETAIL_BIAS);
  GArray *functions = combiner->result->functions, *distinct = combiner->result->frames;
  g_autoptr (GArray) frames = list_frames (combiner);

  g_array_sort (frames, compare_frames);
  combiner->frame_ids = g_new (guint32, frames->len);
  combiner->is_focus = g_new (gboolean, frames->len);
  for (guint i = 0; i < frames->len; i++)
    {
      const Frame *frame = &g_array_index (frames, Frame, i);
      const gboolean is_new = i == 0
                              || (combiner->detail & CAPSYM_DETAIL_MODULE
                                      ? compare_functions (&frame[-1].function, &frame->function)
                                      : strcmp (frame[-1].function.name, frame->function.name))
                                     != 0;

      if (is_new)
        g_array_append_val (functions, frame->function);
      if (is_new
          || (keeps_locations && compare_locations (&frame[-1].location, &frame->location) != 0))
        g_array_append_vals (distinct, &(CapsymStackFrame){ frame->location, functions->len - 1 },
                             1);
      combiner->frame_ids[frame->index] = distinct->len - 1;
      combiner->is_focus[frame->index]
          = capsym_filter_is_focus (combiner->filter, frame->function.name, frame->function.module);
    }
}
