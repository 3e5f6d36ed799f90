/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "process/capsym-gaps-private.h"

#include "capture/capsym-note-private.h"

void
capsym_gap_write (CapsymWriter *writer, gint64 from, gint64 until)
{
  GString *note = capsym_note_new ();

  capsym_note_add_number (note, "duration_ns", MAX (until - from, 0));
  capsym_note_write (note, writer, CAPSYM_NOTE_GAP, from, -1);
}

static int
compare_starts (gconstpointer a, gconstpointer b)
{
  return CAPSYM_COMPARE (((const CapsymSpan *)a)->from, ((const CapsymSpan *)b)->from);
}

static GArray *
list_gaps (const CapsymCapture *capture)
{
  GArray *gaps = g_array_new (FALSE, FALSE, sizeof (CapsymSpan));

  for (guint i = 0; i < capture->side_band->len; i++)
    {
      const CapsymFrame *frame = &g_array_index (capture->side_band, CapsymFrame, i);
      if (!capsym_note_is (frame, CAPSYM_NOTE_GAP))
        continue;

      const guint64 duration_ns = capsym_note_get_number (frame, "duration_ns");
      const CapsymSpan gap
          = { .from = frame->time,
              .until = capsym_time_add (frame->time, MIN (duration_ns, G_MAXINT64)) };
      g_array_append_val (gaps, gap);
    }
  g_array_sort (gaps, compare_starts);
  return gaps;
}

/* Only the time matters, so the map has just address 0, which has a value during each gap. */
CapsymTimedRangeMap *
capsym_gaps_read (const CapsymCapture *capture)
{
  g_autoptr (GArray) list = list_gaps (capture);
  const CapsymSpan *gaps = (const CapsymSpan *)list->data;
  gint64 until = G_MININT64;

  if (list->len == 0)
    return NULL;

  CapsymTimedRangeMap *range_map = capsym_timed_range_map_new ();
  for (guint i = 0; i < list->len; i++)
    {
      until = MAX (until, gaps[i].until);
      capsym_timed_range_map_add (range_map, 0, 1, gaps[i].from, range_map);
      if (i + 1 == list->len || gaps[i + 1].from > until)
        capsym_timed_range_map_add (range_map, 0, 1, capsym_time_add (until, 1), NULL);
    }
  capsym_timed_range_map_build_index (range_map);
  return range_map;
}

gboolean
capsym_gaps_contain (const CapsymTimedRangeMap *gaps, gint64 time, CapsymSpan *span)
{
  if (gaps == NULL)
    return FALSE;

  CapsymSpan around = CAPSYM_SPAN_ALL;
  const gboolean is_inside = capsym_timed_range_map_lookup (gaps, 0, time, &around) != NULL;

  capsym_span_narrow_times (span, around.from, around.until);
  return is_inside;
}
