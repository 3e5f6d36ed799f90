/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "capture/capsym-event-private.h"

G_DEFINE_FINAL_TYPE (CapsymEvent, capsym_event, G_TYPE_OBJECT)

static void
capsym_event_init (CapsymEvent *self)
{
}

static void
capsym_event_finalize (GObject *object)
{
  CapsymEvent *self = CAPSYM_EVENT (object);

  g_free (self->name);
  G_OBJECT_CLASS (capsym_event_parent_class)->finalize (object);
}

static void
capsym_event_class_init (CapsymEventClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = capsym_event_finalize;
}

const char *
capsym_event_get_name (CapsymEvent *self)
{
  g_return_val_if_fail (CAPSYM_IS_EVENT (self), NULL);
  return self->name;
}

CapsymUnit
capsym_event_get_unit (CapsymEvent *self)
{
  g_return_val_if_fail (CAPSYM_IS_EVENT (self), CAPSYM_UNIT_COUNT);
  return self->unit;
}

gboolean
capsym_event_has_weights (CapsymEvent *self)
{
  g_return_val_if_fail (CAPSYM_IS_EVENT (self), FALSE);
  return self->has_weights;
}

gboolean
capsym_event_is_derived (CapsymEvent *self)
{
  g_return_val_if_fail (CAPSYM_IS_EVENT (self), FALSE);
  return self->spent == CAPSYM_SPENT_ANYHOW;
}

guint64
capsym_event_get_frequency (CapsymEvent *self)
{
  g_return_val_if_fail (CAPSYM_IS_EVENT (self), 0);
  return self->frequency;
}

guint64
capsym_event_get_period (CapsymEvent *self)
{
  g_return_val_if_fail (CAPSYM_IS_EVENT (self), 0);
  return self->period;
}

guint64
capsym_event_get_n_samples (CapsymEvent *self)
{
  g_return_val_if_fail (CAPSYM_IS_EVENT (self), 0);
  return self->n_samples;
}

guint64
capsym_event_get_n_stacks (CapsymEvent *self, CapsymStackEnd end)
{
  g_return_val_if_fail (CAPSYM_IS_EVENT (self) && end < CAPSYM_N_STACK_ENDS, 0);
  return self->stack_ends.by_end[end];
}

guint64
capsym_event_get_weight (CapsymEvent *self)
{
  g_return_val_if_fail (CAPSYM_IS_EVENT (self), 0);
  return self->weight;
}

guint64
capsym_event_get_unsampled_weight (CapsymEvent *self)
{
  g_return_val_if_fail (CAPSYM_IS_EVENT (self), 0);
  return self->unsampled_weight;
}

gboolean
capsym_event_name_matches (const char *name, const char *wanted)
{
  g_auto (GStrv) parts = g_strsplit_set (name, ":/,", 0);

  return g_str_equal (name, wanted)
         || (*wanted != '\0' && g_strv_contains ((const char *const *)parts, wanted))
         || (g_str_has_prefix (name, wanted) && name[strlen (wanted)] == ':');
}

CapsymUnit
capsym_unit_of_perf_event (const char *name)
{
  return capsym_event_name_matches (name, "cpu-clock")
                 || capsym_event_name_matches (name, "task-clock")
             ? CAPSYM_UNIT_NANOSECONDS
             : CAPSYM_UNIT_COUNT;
}

const char *
capsym_unit_get_keyword (CapsymUnit unit)
{
  return unit == CAPSYM_UNIT_NANOSECONDS ? "nanoseconds"
         : unit == CAPSYM_UNIT_BYTES     ? "bytes"
                                         : "count";
}

gboolean
capsym_event_names_split (const char *list, GPtrArray *names)
{
  gboolean is_in_slashes = FALSE;

  for (const char *start = list, *at = list;; at++)
    {
      is_in_slashes ^= *at == '/';
      if (*at != '\0' && (*at != ',' || is_in_slashes))
        continue;

      g_autofree char *name = g_strstrip (g_strndup (start, at - start));

      if (*name == '\0')
        return FALSE;
      g_ptr_array_add (names, g_steal_pointer (&name));
      if (*at == '\0')
        return TRUE;
      start = at + 1;
    }
}
