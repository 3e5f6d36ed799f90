/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "app/capsym-tracks-private.h"

#include "app/capsym-wording-private.h"

static const guint n_at_first[CAPSYM_N_TRACK_KINDS] = { 4, 2, 1 };

static void
clear_tracks (gpointer data)
{
  CapsymTracks *self = data;

  g_clear_object (&self->timeline);
  g_clear_pointer (&self->mark_series, g_ptr_array_unref);
  g_clear_pointer (&self->counters, g_ptr_array_unref);
}

CapsymTracks *
capsym_tracks_ref (CapsymTracks *self)
{
  return g_atomic_rc_box_acquire (self);
}

void
capsym_tracks_unref (gpointer self)
{
  g_atomic_rc_box_release_full (self, clear_tracks);
}

static gboolean
read_all (CapsymTracks *self, CapsymProfile *profile, GCancellable *cancellable, GError **error)
{
  CapsymCapture *capture = capsym_profile_get_capture (profile);

  self->begin_time = capsym_capture_get_begin_time (capture);
  if ((self->timeline = capsym_profile_read_timeline (profile, cancellable, error)) == NULL
      || (self->mark_series = capsym_profile_list_mark_series (profile, cancellable, error)) == NULL
      || (self->counters = capsym_capture_list_counters (capture, cancellable, error)) == NULL)
    return FALSE;
  for (guint i = self->counters->len; i-- > 0;)
    if (!capsym_counter_is_notable (self->counters->pdata[i]))
      g_ptr_array_remove_index (self->counters, i);
  return TRUE;
}

gpointer
capsym_tracks_read (const CapsymWorkInput *input, GCancellable *cancellable, GError **error)
{
  g_autoptr (CapsymProfile) profile
      = capsym_profile_refilter (input->profile, input->filter, error);
  CapsymTracks *self = g_atomic_rc_box_new0 (CapsymTracks);

  if (profile == NULL || !read_all (self, profile, cancellable, error))
    g_clear_pointer (&self, capsym_tracks_unref);
  return self;
}

static guint
count (const CapsymTracks *self, CapsymTrackKind kind)
{
  return kind == CAPSYM_TRACK_THREAD  ? capsym_timeline_get_n_threads (self->timeline)
         : kind == CAPSYM_TRACK_MARKS ? self->mark_series->len
                                      : self->counters->len;
}

GArray *
capsym_tracks_list (const CapsymTracks *self, const gboolean *shows_all)
{
  GArray *tracks = g_array_new (FALSE, FALSE, sizeof (CapsymTrack));

  for (CapsymTrackKind kind = 0; kind < CAPSYM_N_TRACK_KINDS; kind++)
    {
      const gboolean has_switch = count (self, kind) > n_at_first[kind] + 1;
      const guint n_shown = has_switch && !shows_all[kind] ? n_at_first[kind] : count (self, kind);

      for (guint i = 0; i < n_shown; i++)
        g_array_append_vals (tracks, &(CapsymTrack){ kind, i }, 1);
      if (has_switch)
        g_array_append_vals (tracks, &(CapsymTrack){ kind, n_shown, TRUE }, 1);
    }
  return tracks;
}

static char *
dup_switch_name (const CapsymTracks *self, const CapsymTrack *track)
{
  static const char *const fewer[]
      = { N_ ("Fewer threads"), N_ ("Fewer marks"), N_ ("Fewer counters") };
  const guint n_more = count (self, track->kind) - track->index;

  if (n_more == 0)
    return g_strdup (_ (fewer[track->kind]));
  return g_strdup_printf (track->kind == CAPSYM_TRACK_THREAD
                              ? ngettext ("%u more thread…", "%u more threads…", n_more)
                          : track->kind == CAPSYM_TRACK_MARKS
                              ? ngettext ("%u more mark…", "%u more marks…", n_more)
                              : ngettext ("%u more counter…", "%u more counters…", n_more),
                          n_more);
}

char *
capsym_tracks_dup_name (const CapsymTracks *self, const CapsymTrack *track)
{
  if (track->is_switch)
    return dup_switch_name (self, track);
  if (track->kind == CAPSYM_TRACK_THREAD)
    {
      CapsymEntry *thread = capsym_timeline_get_thread (self->timeline, track->index);

      return g_strdup_printf ("%s %d", capsym_entry_get_name (thread),
                              capsym_entry_get_tid (thread));
    }
  if (track->kind == CAPSYM_TRACK_MARKS)
    {
      CapsymMark *mark = capsym_mark_series_get_longest (self->mark_series->pdata[track->index]);

      return g_strjoin ("/", capsym_mark_get_group (mark), capsym_mark_get_name (mark), NULL);
    }

  CapsymCounter *counter = self->counters->pdata[track->index];

  return g_strjoin (": ", capsym_counter_get_category (counter), capsym_counter_get_name (counter),
                    NULL);
}

static char *
dup_thread_summary (const CapsymTracks *self, guint index, const char *name)
{
  CapsymEntry *thread = capsym_timeline_get_thread (self->timeline, index);
  const guint64 running = capsym_entry_get_self (thread);
  g_autofree char *amount = capsym_timeline_is_time (self->timeline)
                                ? capsym_dup_duration ((gint64)running)
                                : capsym_dup_count (running);
  g_autofree char *waiting
      = capsym_dup_duration ((gint64)(capsym_entry_get_total (thread) - running));

  if (capsym_timeline_has_waits (self->timeline))
    /* Translators: a thread, its process, and two times */
    return g_strdup_printf (_ ("Thread %s of %s: ran for %s, waited for %s"), name,
                            capsym_entry_get_process_name (thread), amount, waiting);
  /* Translators: a thread, its process, and a time or a number */
  return g_strdup_printf (_ ("Thread %s of %s: %s"), name, capsym_entry_get_process_name (thread),
                          amount);
}

char *
capsym_tracks_dup_summary (const CapsymTracks *self, const CapsymTrack *track)
{
  g_autofree char *name = capsym_tracks_dup_name (self, track);

  if (track->is_switch || track->kind == CAPSYM_TRACK_COUNTER)
    return g_steal_pointer (&name);
  if (track->kind == CAPSYM_TRACK_THREAD)
    return dup_thread_summary (self, track->index, name);

  CapsymMarkSeries *series = self->mark_series->pdata[track->index];
  g_autofree char *total = capsym_dup_duration (capsym_mark_series_get_total (series));
  g_autofree char *worst
      = capsym_dup_duration (capsym_mark_get_duration (capsym_mark_series_get_longest (series)));
  const guint n_marks = capsym_mark_series_get_n_marks (series);

  /* Translators: a name, a number, and two times */
  return g_strdup_printf (ngettext ("%s: %u mark, %s in total, longest %s",
                                    "%s: %u marks, %s in total, longest %s", n_marks),
                          name, n_marks, total, worst);
}

CapsymMark *
capsym_tracks_find_mark (const CapsymTracks *self, const CapsymTrack *track, gint64 from_ns,
                         gint64 to_ns)
{
  if (track->is_switch || track->kind != CAPSYM_TRACK_MARKS)
    return NULL;

  CapsymMarkSeries *series = self->mark_series->pdata[track->index];
  CapsymMark *found = NULL;

  for (guint i = 0; i < capsym_mark_series_get_n_marks (series); i++)
    {
      CapsymMark *mark = capsym_mark_series_get_mark (series, i);
      const gint64 start_ns = capsym_mark_get_time (mark) - self->begin_time,
                   duration_ns = capsym_mark_get_duration (mark);

      if (start_ns <= to_ns && duration_ns >= from_ns - start_ns
          && (found == NULL || duration_ns > capsym_mark_get_duration (found)))
        found = mark;
    }
  return found;
}

static char *
dup_states (const CapsymTracks *self, guint thread, gint64 from_ns, gint64 to_ns)
{
  double percents[CAPSYM_THREAD_BLOCKED + 1];

  if (!capsym_timeline_is_time (self->timeline))
    return NULL;
  for (CapsymThreadState state = 0; state < G_N_ELEMENTS (percents); state++)
    {
      g_autoptr (GArray) rates
          = capsym_timeline_list_rates (self->timeline, thread, state, from_ns, to_ns, 1);

      percents[state] = 100 * MIN (g_array_index (rates, double, 0), 1);
    }
  if (!capsym_timeline_has_waits (self->timeline))
    return g_strdup_printf (_ ("%.0f%% running"), percents[0]);
  return g_strdup_printf (_ ("%.0f%% running, %.0f%% ready, %.0f%% blocked"), percents[0],
                          percents[1], percents[2]);
}

static char *
dup_level (CapsymCounter *counter, gint64 time)
{
  guint index = 0;

  while (index + 1 < capsym_counter_get_n_values (counter)
         && capsym_counter_get_time (counter, index) < time)
    index++;

  const double level = capsym_counter_get_level (counter, index);

  return g_strdup_printf (ABS (level) < 100 ? "%'.1f" : "%'.0f", level);
}

char *
capsym_tracks_dup_moment (const CapsymTracks *self, const CapsymTrack *track, gint64 from_ns,
                          gint64 to_ns)
{
  if (track->is_switch || from_ns >= to_ns)
    return NULL;
  if (track->kind == CAPSYM_TRACK_THREAD)
    return dup_states (self, track->index, from_ns, to_ns);
  if (track->kind == CAPSYM_TRACK_COUNTER)
    return dup_level (self->counters->pdata[track->index],
                      self->begin_time + from_ns + (to_ns - from_ns) / 2);

  CapsymMark *mark = capsym_tracks_find_mark (self, track, from_ns, to_ns);

  if (mark == NULL)
    return NULL;

  const gint64 start_ns = capsym_mark_get_time (mark) - self->begin_time;
  g_autofree char *range = capsym_dup_range (
      start_ns, start_ns + CLAMP (capsym_mark_get_duration (mark), 0, G_MAXINT64 - start_ns));
  g_autofree char *message = capsym_dup_shortened (capsym_mark_get_message (mark));

  return g_strjoin (": ", range, *message != '\0' ? message : NULL, NULL);
}
