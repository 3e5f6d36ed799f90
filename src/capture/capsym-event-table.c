/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "capture/capsym-event-table-private.h"

#include "base/capsym-text-private.h"
#include "capture/capsym-note-private.h"
#include "capture/capsym-wait-events-private.h"

/* What the notes and the samples of one event said. */
struct _CapsymEventSlot
{
  char *name; /* NULL without a note */
  CapsymUnit unit;
  guint64 frequency;
  guint64 period;         /* the weight of samples that carry none, or 0 */
  gboolean is_unweighted; /* by its note */
  gboolean is_ambiguous;  /* two notes disagree, as after another program merged captures */

  guint64 count; /* by the kernel, or 0 */
  gboolean is_user_only;

  /* A part of a recording counts samples or weights as the whole did, whatever its own weigh. */
  gboolean is_trimmed;
  guint64 period_of_whole;

  guint64 n_plain; /* samples that carry no weight */
  guint64 n_weighted;
  guint64 weight; /* these three are of the samples that carry one */
  guint64 min_weight;
  guint64 max_weight;
  CapsymStackEnds stack_ends;
};

static void
free_slot (gpointer data)
{
  CapsymEventSlot *slot = data;

  if (slot != NULL)
    g_free (slot->name);
  g_free (slot);
}

static void
unref_event (gpointer event)
{
  g_clear_object (&event);
}

static CapsymEventSlot *
ensure_slot (CapsymEventTable *self, guint key)
{
  if (G_UNLIKELY (key >= self->slots->len))
    g_ptr_array_set_size (self->slots, (gint)key + 1);
  if (G_UNLIKELY (self->slots->pdata[key] == NULL))
    self->slots->pdata[key] = g_new0 (CapsymEventSlot, 1);
  return self->slots->pdata[key];
}

void
capsym_event_table_init (CapsymEventTable *self)
{
  *self = (CapsymEventTable){ g_ptr_array_new_with_free_func (free_slot),
                              g_ptr_array_new_with_free_func (unref_event), g_ptr_array_new (),
                              g_ptr_array_new_with_free_func (g_free) };
  for (guint key = 0; key <= CAPSYM_EVENT_KEY_FIRST_ID; key++)
    ensure_slot (self, key);
}

void
capsym_event_table_clear (CapsymEventTable *self)
{
  g_clear_pointer (&self->slots, g_ptr_array_unref);
  g_clear_pointer (&self->by_key, g_ptr_array_unref);
  g_clear_pointer (&self->events, g_ptr_array_unref);
  g_clear_pointer (&self->warnings, g_ptr_array_unref);
  g_clear_object (&self->wall);
}

static gboolean
parse_unit (const char *keyword, CapsymUnit *unit)
{
  for (*unit = CAPSYM_UNIT_BYTES; *unit > CAPSYM_UNIT_COUNT; (*unit)--)
    if (g_strcmp0 (keyword, capsym_unit_get_keyword (*unit)) == 0)
      return TRUE;
  return g_strcmp0 (keyword, capsym_unit_get_keyword (*unit)) == 0;
}

static gboolean
parse_id (const CapsymFrame *note, const char *key, guint64 *id)
{
  g_autofree char *text = capsym_note_dup_string (note, key);
  return text != NULL && g_ascii_string_to_unsigned (text, 10, 0, CAPSYM_MAX_EVENTS - 1, id, NULL);
}

void
capsym_event_table_add_count (CapsymEventTable *self, const CapsymFrame *note)
{
  guint64 id;
  if (!parse_id (note, "event", &id))
    return;

  CapsymEventSlot *slot = ensure_slot (self, CAPSYM_EVENT_KEY_FIRST_ID + id);

  capsym_weight_add (&slot->count, MIN (capsym_note_get_number (note, "count"), G_MAXINT64));
  slot->is_user_only |= capsym_note_get_number (note, "user-only") != 0;
}

void
capsym_event_table_add_trimmed (CapsymEventTable *self, const CapsymFrame *note)
{
  guint64 id;
  if (!parse_id (note, "event", &id))
    return;

  CapsymEventSlot *slot = ensure_slot (self, CAPSYM_EVENT_KEY_FIRST_ID + id);

  slot->is_trimmed = TRUE;
  slot->period_of_whole = MIN (capsym_note_get_number (note, "period"), CAPSYM_MAX_SAMPLE_WEIGHT);
}

void
capsym_event_table_add_note (CapsymEventTable *self, const CapsymFrame *note)
{
  g_autofree char *name = capsym_note_dup_string (note, "name");
  g_autofree char *unit_keyword = capsym_note_dup_string (note, "unit");
  const guint64 period = capsym_note_get_number (note, "period");
  CapsymUnit unit;
  guint64 id;

  /* The samples of a note that cannot be read get a warning when the table is finished. */
  if (!parse_id (note, "id", &id) || name == NULL || *name == '\0'
      || !parse_unit (unit_keyword, &unit) || period > CAPSYM_MAX_SAMPLE_WEIGHT)
    return;

  CapsymEventSlot *slot = ensure_slot (self, CAPSYM_EVENT_KEY_FIRST_ID + id);

  if (slot->name != NULL)
    {
      slot->is_ambiguous |= !g_str_equal (slot->name, name) || slot->period != period;
      return;
    }
  slot->name = g_steal_pointer (&name);
  slot->unit = unit;
  slot->frequency = capsym_note_get_number (note, "frequency");
  slot->period = period;
  slot->is_unweighted = capsym_note_get_number (note, "unweighted") != 0;
}

void
capsym_event_table_add_sample (CapsymEventTable *self, const CapsymFrame *frame)
{
  CapsymEventSlot *slot = ensure_slot (self, capsym_event_table_get_key (frame));

  if (!frame->stack.has_weight || frame->stack.weight > 0)
    slot->stack_ends.by_end[capsym_frame_get_stack_end (frame)]++;
  if (!frame->stack.has_weight)
    slot->n_plain++;
  else if (frame->stack.weight > 0)
    {
      slot->min_weight = slot->n_weighted++ > 0 ? MIN (slot->min_weight, frame->stack.weight)
                                                : frame->stack.weight;
      slot->max_weight = MAX (slot->max_weight, frame->stack.weight);
      capsym_weight_add (&slot->weight, frame->stack.weight);
    }
}

/* Before there were event notes, a sample's weight is known only where the period was fixed. The
 * kernel also turns a frequency of one of its two clocks into a fixed period. */
static void
describe_from_origin (CapsymEventSlot *slot, const CapsymOrigin *origin)
{
  slot->name = g_strdup (origin->event != NULL && *origin->event != '\0' ? origin->event
                                                                         : CAPSYM_EVENT_UNNAMED);
  slot->unit = capsym_unit_of_perf_event (slot->name);
  slot->frequency = origin->frequency;
  slot->period = slot->unit == CAPSYM_UNIT_NANOSECONDS && origin->frequency != 0
                     ? CAPSYM_NS_PER_SECOND / origin->frequency
                     : MIN (origin->period, CAPSYM_MAX_SAMPLE_WEIGHT);
  slot->is_unweighted = slot->period == 0 && slot->n_weighted == 0;
}

/* Newer kernels give a clock's late sample the weight of the periods that it missed. While those
 * change the total by under a percent, the samples count as equal. */
static gboolean
has_few_late_samples (const CapsymEvent *event, const CapsymEventSlot *slot)
{
  return slot->unit == CAPSYM_UNIT_NANOSECONDS && slot->period != 0
         && slot->min_weight >= slot->period
         && slot->weight - slot->n_weighted * slot->period < event->weight / 100;
}

static void
weigh (CapsymEvent *event, const CapsymEventSlot *slot)
{
  guint64 plain_weight;

  event->n_samples = slot->n_plain + slot->n_weighted;
  event->has_weights = !slot->is_unweighted && !slot->is_ambiguous
                       && (slot->period != 0 || slot->n_weighted > 0 || slot->n_plain == 0);
  event->unit = event->has_weights ? slot->unit : CAPSYM_UNIT_COUNT;
  event->default_weight = !event->has_weights    ? 1
                          : slot->period != 0    ? slot->period
                          : slot->n_weighted > 0 ? slot->weight / slot->n_weighted
                                                 : 1;

  if (!event->has_weights)
    {
      event->weight = event->n_samples;
      event->period = 1;
      return;
    }

  if (!g_uint64_checked_mul (&plain_weight, slot->n_plain, event->default_weight))
    plain_weight = G_MAXINT64;
  event->weight = slot->weight;
  capsym_weight_add (&event->weight, MIN (plain_weight, G_MAXINT64));

  event->unsampled_weight = slot->count - MIN (slot->count, event->weight);
  event->is_user_only = slot->is_user_only;

  if (slot->is_trimmed)
    event->period = slot->period_of_whole;
  else if (slot->n_weighted == 0 || has_few_late_samples (event, slot))
    event->period = slot->period;
  else if (slot->min_weight == slot->max_weight
           && (slot->n_plain == 0 || slot->min_weight == event->default_weight))
    event->period = slot->min_weight;
}

/* NULL if nothing is wrong. */
static char *
dup_warning (const CapsymEvent *event, const CapsymEventSlot *slot)
{
  if (event->n_samples == 0 || slot->is_unweighted)
    return NULL;
  if (slot->name == NULL)
    return g_strdup_printf (
        _ ("The description of an event is damaged; its samples are shown as %s"), event->name);
  if (slot->is_ambiguous)
    return g_strdup_printf (
        _ ("The samples of %s are mixed with those of other events, so their weights are unknown "
           "and each counts as one; join captures with “capsym merge” to keep events apart"),
        event->name);
  if (!event->has_weights)
    return g_strdup_printf (_ ("The samples of %s have lost their weights, so each counts as one"),
                            event->name);
  if (slot->period != 0 || slot->n_plain == 0)
    return NULL;
  return g_strdup_printf (
      g_dngettext (
          GETTEXT_PACKAGE, "%lu sample of %s has no weight, and is given the average weight",
          "%lu samples of %s have no weight, and are given the average weight", slot->n_plain),
      (gulong)slot->n_plain, event->name);
}

/* A second event of one name becomes `NAME#2`. @uses counts each name. */
static char *
dup_unique_name (GHashTable *uses, const char *wanted)
{
  g_autofree char *printable = capsym_text_dup_printable (wanted);
  char *name = g_strdup (printable);
  guint n_uses = GPOINTER_TO_UINT (g_hash_table_lookup (uses, printable));

  while (g_hash_table_contains (uses, name))
    {
      g_free (name);
      name = g_strdup_printf ("%s#%u", printable, ++n_uses);
    }
  g_hash_table_insert (uses, g_strdup (name), GUINT_TO_POINTER (1));
  g_hash_table_insert (uses, g_steal_pointer (&printable), GUINT_TO_POINTER (MAX (n_uses, 1)));
  return name;
}

static void
add_event (CapsymEventTable *self, guint key, gboolean is_described, GHashTable *name_uses)
{
  const CapsymEventSlot *slot = self->slots->pdata[key];
  CapsymEvent *event = self->by_key->pdata[key] = g_object_new (CAPSYM_TYPE_EVENT, NULL);
  g_autofree char *name = slot->name != NULL
                              ? g_strdup (slot->name)
                              : g_strdup_printf ("event-%u", key - CAPSYM_EVENT_KEY_FIRST_ID);

  event->frequency = slot->frequency;
  event->stack_ends = slot->stack_ends;
  weigh (event, slot);
  if (!is_described && event->n_samples == 0)
    {
      event->name = capsym_text_dup_printable (name);
      return;
    }

  event->name = dup_unique_name (name_uses, name);
  event->index = self->events->len;
  g_ptr_array_add (self->events, event);

  char *warning = dup_warning (event, slot);
  if (warning != NULL)
    g_ptr_array_add (self->warnings, warning);
}

void
capsym_event_table_finish (CapsymEventTable *self, const CapsymOrigin *origin)
{
  g_autoptr (GHashTable) name_uses = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  CapsymEventSlot *first = self->slots->pdata[CAPSYM_EVENT_KEY_FIRST_ID];
  CapsymEventSlot *allocations = self->slots->pdata[CAPSYM_EVENT_KEY_ALLOCATIONS];
  CapsymEventSlot *traces = self->slots->pdata[CAPSYM_EVENT_KEY_TRACES];
  const gboolean is_first_described = first->name != NULL || origin->event != NULL;

  if (first->name == NULL)
    describe_from_origin (first, origin);
  allocations->name = g_strdup (CAPSYM_EVENT_ALLOCATIONS);
  allocations->unit = CAPSYM_UNIT_BYTES;
  traces->name = g_strdup (CAPSYM_EVENT_TRACES);
  traces->period = 1;

  g_ptr_array_set_size (self->by_key, (gint)self->slots->len);
  for (guint key = CAPSYM_EVENT_KEY_FIRST_ID; key < self->slots->len; key++)
    if (self->slots->pdata[key] != NULL)
      add_event (self, key,
                 key > CAPSYM_EVENT_KEY_FIRST_ID
                     ? ((CapsymEventSlot *)self->slots->pdata[key])->name != NULL
                     : is_first_described,
                 name_uses);
  add_event (self, CAPSYM_EVENT_KEY_ALLOCATIONS, FALSE, name_uses);
  add_event (self, CAPSYM_EVENT_KEY_TRACES, FALSE, name_uses);
  capsym_wait_events_mark (self->events);
  if (!g_hash_table_contains (name_uses, CAPSYM_EVENT_WALL))
    self->wall = capsym_wait_events_add_wall (self->events);
  g_clear_pointer (&self->slots, g_ptr_array_unref);
}

CapsymEvent *
capsym_event_table_find (const CapsymEventTable *self, const char *name, GError **error)
{
  g_autofree char *wanted = capsym_text_dup_printable (name);
  g_autoptr (GString) present = g_string_new (NULL);
  CapsymEvent *match = NULL;
  guint n_matches = 0;

  for (guint i = 0; i < self->events->len; i++)
    {
      CapsymEvent *event = self->events->pdata[i];

      if (g_str_equal (event->name, wanted))
        return event;
      if (capsym_event_name_matches (event->name, wanted) && n_matches++ == 0)
        match = event;
      g_string_append_printf (present, "%s%s", i > 0 ? ", " : "", event->name);
    }
  if (n_matches == 1)
    return match;

  if (self->events->len == 0)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                 _ ("The capture has no event “%s”, and no samples at all"), wanted);
  else if (n_matches == 0 && capsym_wait_events_have_name (wanted))
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                 _ ("The capture has no event “%s”; record with --waits, or choose from %s"),
                 wanted, present->str);
  else
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                 n_matches > 1 ? _ ("Several events of the capture match “%s”; choose from %s")
                               : _ ("The capture has no event “%s”; choose from %s"),
                 wanted, present->str);
  return NULL;
}
