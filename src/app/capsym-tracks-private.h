/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The rows of the timeline: threads, marks and counters. */
#pragma once

#include "app/capsym-work-private.h"

typedef enum
{
  CAPSYM_TRACK_THREAD,
  CAPSYM_TRACK_MARKS,
  CAPSYM_TRACK_COUNTER,
  CAPSYM_N_TRACK_KINDS,
} CapsymTrackKind;

typedef struct
{
  CapsymTrackKind kind;
  guint index;        /* among its kind */
  gboolean is_switch; /* it only shows or hides the rest of its kind */
} CapsymTrack;

typedef struct
{
  gint64 begin_time;
  CapsymTimeline *timeline;
  GPtrArray *mark_series;
  GPtrArray *counters;
} CapsymTracks;

/* Work that gives the CapsymTracks of `profile`, refiltered with `filter`. */
gpointer capsym_tracks_read (const CapsymWorkInput *input, GCancellable *cancellable,
                             GError **error);
CapsymTracks *capsym_tracks_ref (CapsymTracks *self);
void capsym_tracks_unref (gpointer self);

/* The first few CapsymTrack of each kind, or all where @shows_all says so. */
GArray *capsym_tracks_list (const CapsymTracks *self, const gboolean *shows_all);

char *capsym_tracks_dup_name (const CapsymTracks *self, const CapsymTrack *track);

/* Its name with its totals. */
char *capsym_tracks_dup_summary (const CapsymTracks *self, const CapsymTrack *track);

/* What it shows from @from_ns to @to_ns, or NULL. */
char *capsym_tracks_dup_moment (const CapsymTracks *self, const CapsymTrack *track, gint64 from_ns,
                                gint64 to_ns);

/* The longest mark that touches that time, or NULL. */
CapsymMark *capsym_tracks_find_mark (const CapsymTracks *self, const CapsymTrack *track,
                                     gint64 from_ns, gint64 to_ns);
