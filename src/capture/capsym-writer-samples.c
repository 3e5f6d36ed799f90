/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Writes events and their samples. docs/formats.md gives the layouts and why they are as they are.
 */
#include "capture/capsym-writer-private.h"

#include "capture/capsym-event-private.h"
#include "capture/capsym-note-private.h"

#define MAX_BODY_WORDS ((CAPSYM_MAX_FRAME_SIZE - CAPSYM_FRAME_HEADER_SIZE) / 8)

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

static guint8 *
put_tag (guint8 *at, guint8 tag, guint64 value)
{
  return put_little_endian (at, MIN (value, CAPSYM_MAX_SAMPLE_WEIGHT) << 8 | tag);
}

/* These two write a body up to its tags, and return the place for those. */
static guint8 *
put_stock_sample (const CapsymWriter *self, guint8 *at, const CapsymNewSample *sample,
                  guint n_addresses)
{
  at = capsym_writer_put_u16 (self, at, n_addresses);
  at = capsym_writer_put_u32 (self, at + 2, sample->tid);
  for (guint i = 0; i < n_addresses; i++)
    at = capsym_writer_put_u64 (self, at, sample->addresses[i]);
  return at;
}

static guint8 *
put_extra_sample (guint8 *at, const CapsymNewSample *sample, guint n_addresses)
{
  /* The first word stays zero: a counter set with no values. */
  at = put_little_endian (at + 8, n_addresses | CAPSYM_EXTRA_SAMPLE_MAGIC << 16
                                      | (guint64)(guint32)sample->tid << 32);
  for (guint i = 0; i < n_addresses; i++)
    at = put_little_endian (at, sample->addresses[i]);
  return put_tag (at, CAPSYM_SAMPLE_TAG_EVENT, sample->event_id);
}

static void
put_stack_end (guint8 *frame, CapsymStackEnd end)
{
  guint8 *at = mempcpy (frame + CAPSYM_STACK_END_OFFSET, CAPSYM_STACK_END_MAGIC,
                        CAPSYM_STACK_END_MAGIC_SIZE);
  *at = end;
}

void
capsym_writer_write_sample (CapsymWriter *self, const CapsymNewSample *sample)
{
  if (sample->event_id >= CAPSYM_MAX_EVENTS)
    return;

  const gboolean is_extra = sample->event_id != 0;
  const gboolean stores_weight
      = sample->has_weight
        && (sample->weight == 0
            || sample->weight != capsym_writer_get_event_period (self, sample->event_id));

  /* The fixed fields take a word. An extra sample adds a counter set's head and its event. */
  const guint n_other_words = (is_extra ? 3 : 1) + stores_weight + (sample->duration_ns > 0)
                              + (sample->data_address != 0);
  const guint n_addresses = MIN (sample->n_addresses, MAX_BODY_WORDS - n_other_words);
  guint8 *at = capsym_writer_begin_frame (
      self, is_extra ? CAPSYM_FRAME_COUNTER_SET : CAPSYM_FRAME_SAMPLE, sample->time, sample->cpu,
      sample->pid, (gsize)8 * (n_other_words + n_addresses));

  if (n_addresses < sample->n_addresses)
    put_stack_end (at - CAPSYM_FRAME_HEADER_SIZE, CAPSYM_STACK_END_CUT);
  else if (sample->stack_end != CAPSYM_STACK_END_UNKNOWN)
    put_stack_end (at - CAPSYM_FRAME_HEADER_SIZE, sample->stack_end);
  at = is_extra ? put_extra_sample (at, sample, n_addresses)
                : put_stock_sample (self, at, sample, n_addresses);
  if (stores_weight)
    at = put_tag (at, CAPSYM_SAMPLE_TAG_WEIGHT, sample->weight);
  if (sample->duration_ns > 0)
    at = put_tag (at, CAPSYM_SAMPLE_TAG_DURATION, sample->duration_ns);

  /* Any other top byte is a pointer's tag, which is no part of the address. */
  if (sample->data_address != 0)
    put_tag (at,
             sample->data_address >= ~CAPSYM_MAX_SAMPLE_WEIGHT ? CAPSYM_SAMPLE_TAG_HIGH_DATA
                                                               : CAPSYM_SAMPLE_TAG_DATA,
             sample->data_address & CAPSYM_MAX_SAMPLE_WEIGHT);
  capsym_writer_end_frame (self);
}

void
capsym_writer_add_sample (CapsymWriter *self, gint64 time, gint32 cpu, gint32 pid, gint32 tid,
                          const guint64 *addresses, guint n_addresses)
{
  g_return_if_fail (CAPSYM_IS_WRITER (self) && (addresses != NULL || n_addresses == 0));

  capsym_writer_write_sample (self,
                              &(CapsymNewSample){ time, cpu, pid, tid, addresses, n_addresses });
}

void
capsym_writer_add_event_sample (CapsymWriter *self, guint event_id, guint64 weight, gint64 time,
                                gint32 cpu, gint32 pid, gint32 tid, const guint64 *addresses,
                                guint n_addresses)
{
  capsym_writer_add_lasting_sample (self, event_id, weight, time, 0, cpu, pid, tid, addresses,
                                    n_addresses);
}

void
capsym_writer_add_lasting_sample (CapsymWriter *self, guint event_id, guint64 weight, gint64 time,
                                  guint64 duration_ns, gint32 cpu, gint32 pid, gint32 tid,
                                  const guint64 *addresses, guint n_addresses)
{
  g_return_if_fail (CAPSYM_IS_WRITER (self) && (addresses != NULL || n_addresses == 0));

  capsym_writer_write_sample (
      self, &(CapsymNewSample){ time, cpu, pid, tid, addresses, n_addresses, .event_id = event_id,
                                .has_weight = TRUE, .weight = weight, .duration_ns = duration_ns });
}
