/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A ruler above a row for each thread, kind of mark and counter. Its choices go into the scope. It
 * emits `read` when it has got its rows. */
#pragma once

#include "app/capsym-scope-private.h"
#include "app/capsym-tracks-private.h"

#define CAPSYM_TYPE_TIMELINE_VIEW (capsym_timeline_view_get_type ())
G_DECLARE_FINAL_TYPE (CapsymTimelineView, capsym_timeline_view, CAPSYM, TIMELINE_VIEW, GtkWidget)

/* Only the view's own files use these. */
struct _CapsymTimelineView
{
  GtkWidget parent_instance;

  CapsymScope *scope;
  guint event; /* that the tracks are of, or are being read for */
  GCancellable *reading;
  CapsymTracks *tracks; /* NULL until they are read */
  gboolean shows_all[CAPSYM_N_TRACK_KINDS];
  GArray *rows; /* CapsymTrack */
  guint cursor; /* the row that the keys act on */

  gint64 duration_ns;
  gint64 from_ns; /* what is in view */
  gint64 to_ns;
  gboolean is_dragging;
  gint64 dragged_ns[2];
  double pointer_x;

  int row_height; /* also the ruler's */
  GtkAdjustment *scrolling;
};

/* The view with its scrollbar. */
GtkWidget *capsym_timeline_view_new_pane (CapsymScope *scope, CapsymTimelineView **view);

/* Both keep within the recording. */
void capsym_timeline_view_show (CapsymTimelineView *self, double from_ns, double length_ns);
void capsym_timeline_view_zoom (CapsymTimelineView *self, double factor, gint64 around_ns);

/* To the selected range, or else by half. */
void capsym_timeline_view_zoom_in (CapsymTimelineView *self);
void capsym_timeline_view_show_all (CapsymTimelineView *self);

/* The rest is shared by the view's own files. */

int capsym_timeline_view_get_label_width (CapsymTimelineView *self);
double capsym_timeline_view_get_x (CapsymTimelineView *self, double ns);
gint64 capsym_timeline_view_get_time (CapsymTimelineView *self, double x);
gboolean capsym_timeline_view_is_picked (const CapsymTimelineView *self, const CapsymTrack *track);
void capsym_timeline_view_list_rows (CapsymTimelineView *self);
void capsym_timeline_view_set_cursor (CapsymTimelineView *self, guint row);

static inline const CapsymTrack *
capsym_timeline_view_get_row (const CapsymTimelineView *self, guint row)
{
  return row < self->rows->len ? &g_array_index (self->rows, CapsymTrack, row) : NULL;
}

/* capsym-timeline-draw.c */
void capsym_timeline_view_snapshot (GtkWidget *widget, GtkSnapshot *snapshot);

/* capsym-timeline-input.c */
void capsym_timeline_view_add_input (CapsymTimelineView *self);
