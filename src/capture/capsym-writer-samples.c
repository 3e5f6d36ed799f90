/* Writes events and their samples. docs/formats.md gives the layouts and why they are as they are.
 */
#include "capture/capsym-writer-private.h"

#include "capture/capsym-event-private.h"
#include "capture/capsym-note-private.h"

/* A sample's fixed fields, the head of a counter set, and two tags take a word each. */
#define MAX_ADDRESSES ((CAPSYM_MAX_FRAME_SIZE - CAPSYM_FRAME_HEADER_SIZE) / 8 - 4)

static guint
add_event (CapsymWriter *self, const char *name, CapsymUnit unit, guint64 frequency, guint64 period,
           gboolean has_weights)
{
  const guint id = capsym_writer_take_event_id (self, period);

  if (id == CAPSYM_MAX_EVENTS)
    return id;

  GString *note = capsym_note_new ();

  capsym_note_add_number (note, "id", id);
  capsym_note_add_string (note, "unit", capsym_unit_get_keyword (unit));
  if (frequency != 0)
    capsym_note_add_number (note, "frequency", frequency);
  if (!has_weights)
    capsym_note_add_number (note, "unweighted", 1);
  else if (period != 0)
    capsym_note_add_number (note, "period", period);
  capsym_note_add_string (note, "name", name);
  capsym_note_write (note, self, CAPSYM_NOTE_EVENT, capsym_writer_get_begin_time (self), -1);
  return id;
}

guint
capsym_writer_add_event (CapsymWriter *self, const char *name, CapsymUnit unit, guint64 frequency,
                         guint64 period)
{
  g_return_val_if_fail (CAPSYM_IS_WRITER (self) && name != NULL && *name != '\0',
                        CAPSYM_MAX_EVENTS);
  return add_event (self, name, unit, frequency, MIN (period, CAPSYM_MAX_SAMPLE_WEIGHT), TRUE);
}

guint
capsym_writer_add_unweighted_event (CapsymWriter *self, const char *name, guint64 frequency)
{
  return add_event (self, name, CAPSYM_UNIT_COUNT, frequency, 1, FALSE);
}

void
capsym_writer_add_event_count (CapsymWriter *self, guint event_id, guint64 count,
                               gboolean is_user_only)
{
  GString *note = capsym_note_new ();

  capsym_note_add_number (note, "event", event_id);
  capsym_note_add_number (note, "count", count);
  if (is_user_only)
    capsym_note_add_number (note, "user-only", 1);
  capsym_note_write (note, self, CAPSYM_NOTE_COUNTED, capsym_writer_get_begin_time (self), -1);
}

static guint8 *
put_little_endian (guint8 *at, guint64 value)
{
  value = GUINT64_TO_LE (value);
  return mempcpy (at, &value, sizeof value);
}

typedef struct
{
  gint64 time;
  gint32 cpu;
  gint32 pid;
  gint32 tid;
  const guint64 *addresses;
  gsize n_addresses;
} Stack;

/* These two leave the frame open, and return the room for @n_tags. */
static guint8 *
begin_stock_sample (CapsymWriter *self, const Stack *stack, gsize n_tags)
{
  guint8 *at = capsym_writer_begin_frame (self, CAPSYM_FRAME_SAMPLE, stack->time, stack->cpu,
                                          stack->pid, 8 * (1 + stack->n_addresses + n_tags));

  at = capsym_writer_put_u16 (self, at, stack->n_addresses);
  at = capsym_writer_put_u32 (self, at + 2, stack->tid);
  for (gsize i = 0; i < stack->n_addresses; i++)
    at = capsym_writer_put_u64 (self, at, stack->addresses[i]);
  return at;
}

static guint8 *
begin_extra_sample (CapsymWriter *self, const Stack *stack, gsize n_tags)
{
  guint8 *at = capsym_writer_begin_frame (self, CAPSYM_FRAME_COUNTER_SET, stack->time, stack->cpu,
                                          stack->pid, 8 * (2 + stack->n_addresses + n_tags));

  /* The first word stays zero: a counter set with no values. */
  at = put_little_endian (at + 8, stack->n_addresses | CAPSYM_EXTRA_SAMPLE_MAGIC << 16
                                      | (guint64)(guint32)stack->tid << 32);
  for (gsize i = 0; i < stack->n_addresses; i++)
    at = put_little_endian (at, stack->addresses[i]);
  return at;
}

void
capsym_writer_add_sample (CapsymWriter *self, gint64 time, gint32 cpu, gint32 pid, gint32 tid,
                          const guint64 *addresses, guint n_addresses)
{
  g_return_if_fail (CAPSYM_IS_WRITER (self) && (addresses != NULL || n_addresses == 0));

  begin_stock_sample (
      self, &(Stack){ time, cpu, pid, tid, addresses, MIN (n_addresses, MAX_ADDRESSES + 3) }, 0);
  capsym_writer_end_frame (self);
}

void
capsym_writer_add_event_sample (CapsymWriter *self, guint event_id, guint64 weight, gint64 time,
                                gint32 cpu, gint32 pid, gint32 tid, const guint64 *addresses,
                                guint n_addresses)
{
  g_return_if_fail (CAPSYM_IS_WRITER (self) && (addresses != NULL || n_addresses == 0));

  if (event_id >= CAPSYM_MAX_EVENTS)
    return;

  const Stack stack = { time, cpu, pid, tid, addresses, MIN (n_addresses, MAX_ADDRESSES) };
  const gboolean stores_weight
      = weight == 0 || weight != capsym_writer_get_event_period (self, event_id);
  guint8 *at = event_id == 0 ? begin_stock_sample (self, &stack, stores_weight)
                             : begin_extra_sample (self, &stack, 1 + stores_weight);

  if (event_id != 0)
    at = put_little_endian (at, (guint64)event_id << 8 | CAPSYM_SAMPLE_TAG_EVENT);
  if (stores_weight)
    put_little_endian (at, MIN (weight, CAPSYM_MAX_SAMPLE_WEIGHT) << 8 | CAPSYM_SAMPLE_TAG_WEIGHT);
  capsym_writer_end_frame (self);
}
