/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "edit/capsym-event-merger-private.h"

#include "capture/capsym-writer-private.h"

void
capsym_event_merger_init (CapsymEventMerger *self)
{
  *self = (CapsymEventMerger){ g_array_new (FALSE, FALSE, sizeof (CapsymMergedEvent)),
                               g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL),
                               g_hash_table_new (NULL, NULL) };
}

void
capsym_event_merger_clear (CapsymEventMerger *self)
{
  g_clear_pointer (&self->events, g_array_unref);
  g_clear_pointer (&self->by_key, g_hash_table_unref);
  g_clear_pointer (&self->by_input_event, g_hash_table_unref);
}

/* perf's modifiers for precision, and the `u` that it adds for an ordinary user, do not make
 * another event: `cycles:Pu` is what capsym calls `cycles`. Counting only the kernel does. */
static int
get_length_without_modifiers (const char *name)
{
  const char *colon = strrchr (name, ':');

  if (colon == NULL || colon[1 + strspn (colon + 1, "ukpPHS")] != '\0'
      || (strchr (colon, 'k') != NULL && strchr (colon, 'u') == NULL))
    return (int)strlen (name);
  return (int)(colon - name);
}

/* Samples without weights can be added up only if they were taken at the same rate. */
static char *
dup_key (const CapsymEvent *event, gboolean keeps_modifiers)
{
  return g_strdup_printf ("%d %d %d %" G_GUINT64_FORMAT " %.*s", keeps_modifiers, event->unit,
                          event->has_weights, event->has_weights ? 0 : event->frequency,
                          keeps_modifiers ? (int)strlen (event->name)
                                          : get_length_without_modifiers (event->name),
                          event->name);
}

/* Returns an id plus one, or 0. Two events of one input never become one. */
static guint
find_equal (const CapsymEventMerger *self, const CapsymCapture *input, const char *key)
{
  const guint found = GPOINTER_TO_UINT (g_hash_table_lookup (self->by_key, key));

  return found != 0
                 && g_array_index (self->events, CapsymMergedEvent, found - 1).last_input != input
             ? found
             : 0;
}

static guint
add_event (CapsymEventMerger *self, const CapsymCapture *input, const CapsymEvent *event)
{
  g_autofree char *exact_key = dup_key (event, TRUE), *loose_key = dup_key (event, FALSE);
  guint found = find_equal (self, input, exact_key);

  if (found == 0)
    found = find_equal (self, input, loose_key);
  if (found == 0)
    {
      found = g_array_append_vals (
                  self->events, &(CapsymMergedEvent){ event, event->frequency, event->period }, 1)
                  ->len;
      g_hash_table_insert (self->by_key, g_steal_pointer (&exact_key), GUINT_TO_POINTER (found));
      if (!g_hash_table_contains (self->by_key, loose_key))
        g_hash_table_insert (self->by_key, g_steal_pointer (&loose_key), GUINT_TO_POINTER (found));
    }

  CapsymMergedEvent *merged = &g_array_index (self->events, CapsymMergedEvent, found - 1);

  merged->frequency = merged->frequency == event->frequency ? event->frequency : 0;
  merged->period = merged->period == event->period ? event->period : 0;
  capsym_weight_add (&merged->weight, event->weight);
  capsym_weight_add (&merged->unsampled_weight, event->unsampled_weight);
  merged->is_user_only |= event->is_user_only;
  merged->last_input = input;
  g_hash_table_insert (self->by_input_event, (gpointer)event, GUINT_TO_POINTER (found));
  return found - 1;
}

/* With waits, even events without samples count: `wall` needs all of its parts, and none of those
 * may take the first event's place. */
static gboolean
is_worth_keeping (const CapsymEventTable *table, const CapsymEvent *event)
{
  return event->n_samples > 0 || event->unsampled_weight > 0
         || (table->wall != NULL && table->events->pdata[event->index] == event);
}

gboolean
capsym_event_merger_add_input (CapsymEventMerger *self, const CapsymCapture *input, GError **error)
{
  const CapsymEventTable *table = &input->event_table;

  for (guint key = CAPSYM_EVENT_KEY_FIRST_ID; key < table->by_key->len; key++)
    {
      const CapsymEvent *event = capsym_event_table_get (table, key);

      if (event != NULL && is_worth_keeping (table, event) && add_event (self, input, event) != 0)
        self->splits_first_events |= key == CAPSYM_EVENT_KEY_FIRST_ID;
    }
  if (self->events->len <= CAPSYM_MAX_EVENTS)
    return TRUE;

  g_set_error (error, G_IO_ERROR, G_IO_ERROR_MESSAGE_TOO_LARGE,
               _ ("Cannot merge: the captures have more than %u different events"),
               CAPSYM_MAX_EVENTS);
  return FALSE;
}

void
capsym_event_merger_write (const CapsymEventMerger *self, CapsymWriter *writer)
{
  for (guint id = 0; id < self->events->len; id++)
    {
      const CapsymMergedEvent *merged = &g_array_index (self->events, CapsymMergedEvent, id);
      const CapsymEvent *event = merged->first;

      if (event->has_weights)
        capsym_writer_add_event (writer, event->name, event->unit, merged->frequency,
                                 merged->period);
      else
        capsym_writer_add_unweighted_event (writer, event->name, merged->frequency);
      if (merged->unsampled_weight > 0)
        capsym_writer_add_event_count (writer, id, merged->weight + merged->unsampled_weight,
                                       merged->is_user_only);
    }
}

gboolean
capsym_event_merger_find_id (const CapsymEventMerger *self, const CapsymEvent *event, guint *id)
{
  const guint found = GPOINTER_TO_UINT (g_hash_table_lookup (self->by_input_event, event));

  *id = found - 1;
  return found != 0;
}
