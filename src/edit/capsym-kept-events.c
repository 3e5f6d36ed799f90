/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "edit/capsym-kept-events-private.h"

#include "capture/capsym-note-private.h"

struct _CapsymKeptEvents
{
  const CapsymTrimRequest *request;
  const CapsymEventTable *table;
  GPtrArray *by_id;
  GHashTable *ids; /* by event */
};

static void
keep (CapsymKeptEvents *self, CapsymEvent *event)
{
  const gboolean is_stock
      = event == capsym_event_table_get (self->table, CAPSYM_EVENT_KEY_ALLOCATIONS)
        || event == capsym_event_table_get (self->table, CAPSYM_EVENT_KEY_TRACES);

  if (event == self->table->wall || g_hash_table_contains (self->ids, event))
    return;
  g_hash_table_insert (self->ids, event,
                       GUINT_TO_POINTER (is_stock ? CAPSYM_NO_EVENT_ID : self->by_id->len));
  if (!is_stock)
    g_ptr_array_add (self->by_id, event);
}

/* With NULL, all. */
static void
keep_parts (CapsymKeptEvents *self, const CapsymEvent *wanted)
{
  for (guint i = 0; i < self->table->events->len; i++)
    if (wanted == NULL || capsym_event_includes (wanted, self->table->events->pdata[i]))
      keep (self, self->table->events->pdata[i]);
}

static gboolean
keep_named (CapsymKeptEvents *self, const char *name, GError **error)
{
  const CapsymEvent *wanted = capsym_event_table_find (self->table, name, error);

  if (wanted != NULL)
    keep_parts (self, wanted);
  return wanted != NULL;
}

CapsymKeptEvents *
capsym_kept_events_new (const CapsymTrimRequest *request, GError **error)
{
  CapsymKeptEvents *self = g_new (CapsymKeptEvents, 1);

  *self = (CapsymKeptEvents){ request, &request->capture->event_table, g_ptr_array_new (),
                              g_hash_table_new (NULL, NULL) };

  gboolean has_all
      = request->filter->event == NULL || keep_named (self, request->filter->event, error);
  for (guint i = 0; has_all && i < request->events->len; i++)
    has_all = keep_named (self, request->events->pdata[i], error);
  if (!has_all)
    g_clear_pointer (&self, capsym_kept_events_free);
  else if (request->filter->event == NULL && request->events->len == 0)
    keep_parts (self, NULL);
  return self;
}

void
capsym_kept_events_free (CapsymKeptEvents *self)
{
  g_ptr_array_unref (self->by_id);
  g_hash_table_unref (self->ids);
  g_free (self);
}

static void
write_trimmed_note (const CapsymEvent *event, guint id, CapsymWriter *writer)
{
  GString *note = capsym_note_new ();

  capsym_note_add_number (note, "event", id);
  capsym_note_add_number (note, "period", event->period);
  capsym_note_write (note, writer, CAPSYM_NOTE_TRIMMED, capsym_writer_get_begin_time (writer), -1);
}

void
capsym_kept_events_write (const CapsymKeptEvents *self, CapsymWriter *writer)
{
  /* The kernel's count is of the whole recording, and says nothing of a part. */
  const CapsymFilter *filter = self->request->filter;
  const gboolean keeps_all_samples
      = !capsym_filter_chooses_samples (filter) && !capsym_filter_hides_frames (filter);

  for (guint id = 0; id < self->by_id->len; id++)
    {
      const CapsymEvent *event = self->by_id->pdata[id];

      if (!event->has_weights)
        {
          capsym_writer_add_unweighted_event (writer, event->name, event->frequency);
          continue;
        }
      capsym_writer_add_event (writer, event->name, event->unit, event->frequency, event->period);
      write_trimmed_note (event, id, writer);
      if (keeps_all_samples && event->unsampled_weight > 0)
        capsym_writer_add_event_count (writer, id, event->weight + event->unsampled_weight,
                                       event->is_user_only);
    }
}

gboolean
capsym_kept_events_find_id (const CapsymKeptEvents *self, const CapsymEvent *event, guint *id)
{
  gpointer found = NULL;
  const gboolean is_kept = g_hash_table_lookup_extended (self->ids, event, NULL, &found);

  *id = GPOINTER_TO_UINT (found);
  return is_kept;
}

void
capsym_kept_events_describe_first (const CapsymKeptEvents *self, CapsymOrigin *origin)
{
  const CapsymEvent *first = self->by_id->len > 0 ? self->by_id->pdata[0] : NULL;

  if (first == capsym_event_table_get (self->table, CAPSYM_EVENT_KEY_FIRST_ID))
    return;
  origin->event = first != NULL ? first->name : NULL;
  origin->frequency = first != NULL ? first->frequency : 0;
  origin->period = 0;
}
