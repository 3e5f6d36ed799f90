/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "capture/capsym-wait-events-private.h"

#define N_PARTS 3

static const char *const names[] = {
  [CAPSYM_SPENT_RUNNING] = CAPSYM_EVENT_RUNNING,
  [CAPSYM_SPENT_READY] = CAPSYM_EVENT_READY,
  [CAPSYM_SPENT_BLOCKED] = CAPSYM_EVENT_WAIT,
  [CAPSYM_SPENT_ANYHOW] = CAPSYM_EVENT_WALL,
};

static CapsymTimeSpent
find_name (const char *name)
{
  CapsymTimeSpent spent = CAPSYM_SPENT_ANYHOW;

  while (spent > CAPSYM_SPENT_UNKNOWN && !g_str_equal (name, names[spent]))
    spent--;
  return spent;
}

gboolean
capsym_wait_events_have_name (const char *name)
{
  return find_name (name) != CAPSYM_SPENT_UNKNOWN;
}

void
capsym_wait_events_mark (const GPtrArray *events)
{
  for (guint i = 0; i < events->len; i++)
    {
      CapsymEvent *event = events->pdata[i];
      const CapsymTimeSpent spent = find_name (event->name);

      if (event->unit != CAPSYM_UNIT_NANOSECONDS || spent == CAPSYM_SPENT_UNKNOWN
          || spent == CAPSYM_SPENT_ANYHOW)
        continue;

      /* Samples that happen to weigh the same are still shown as time. */
      event->period = 0;
      event->spent = spent;
    }
}

CapsymEvent *
capsym_wait_events_add_wall (GPtrArray *events)
{
  g_autoptr (CapsymEvent) wall = g_object_new (CAPSYM_TYPE_EVENT, NULL);
  guint n_parts = 0;

  for (guint i = 0; i < events->len; i++)
    {
      const CapsymEvent *part = events->pdata[i];

      if (part->spent == CAPSYM_SPENT_UNKNOWN)
        continue;
      n_parts++;
      wall->n_samples += part->n_samples;
      capsym_weight_add (&wall->weight, part->weight);
      for (guint end = 0; end < CAPSYM_N_STACK_ENDS; end++)
        wall->stack_ends.by_end[end] += part->stack_ends.by_end[end];
    }
  if (n_parts < N_PARTS)
    return NULL;

  wall->name = g_strdup (CAPSYM_EVENT_WALL);
  wall->unit = CAPSYM_UNIT_NANOSECONDS;
  wall->has_weights = TRUE;
  wall->spent = CAPSYM_SPENT_ANYHOW;
  wall->index = events->len;
  g_ptr_array_add (events, wall);
  return g_steal_pointer (&wall);
}
