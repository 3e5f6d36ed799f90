/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The timeline's pointer, keys and tooltips. */
#include "app/capsym-timeline-view-private.h"

#include <math.h>

#define MIN_DRAG 4
#define POINTER_REACH 2
#define ZOOM_PER_STEP 1.25
#define N_KEY_STEPS 20

/* Past the last row on the ruler. */
static guint
find_row (const CapsymTimelineView *self, double y)
{
  return y < self->row_height
             ? G_MAXUINT
             : (guint)((y + gtk_adjustment_get_value (self->scrolling)) / self->row_height) - 1;
}

static void
pick (CapsymTimelineView *self, const CapsymTrack *track, gboolean keeps_others)
{
  if (track->is_switch)
    {
      self->shows_all[track->kind] = !self->shows_all[track->kind];
      capsym_timeline_view_list_rows (self);
    }
  else if (track->kind == CAPSYM_TRACK_THREAD)
    capsym_scope_pick_thread (
        self->scope,
        capsym_entry_get_tid (capsym_timeline_get_thread (self->tracks->timeline, track->index)),
        keeps_others);
  else if (track->kind == CAPSYM_TRACK_MARKS)
    {
      g_autofree char *name = capsym_tracks_dup_name (self->tracks, track);

      capsym_scope_pick_mark (self->scope, name);
    }
}

/* Without a mark, it selects all the time again. */
static void
select_mark (CapsymTimelineView *self, CapsymMark *mark)
{
  const gint64 from_ns = mark != NULL ? MIN (capsym_mark_get_time (mark) - self->tracks->begin_time,
                                             self->duration_ns)
                                      : 0;

  capsym_scope_set_range (
      self->scope, from_ns,
      from_ns + (mark != NULL ? CLAMP (capsym_mark_get_duration (mark), 0, self->duration_ns) : 0));
}

static void
click (CapsymTimelineView *self, double x, double y, GdkModifierType state)
{
  const CapsymTrack *track = capsym_timeline_view_get_row (self, find_row (self, y));

  if (track != NULL)
    capsym_timeline_view_set_cursor (self, find_row (self, y));
  if (track != NULL && (track->is_switch || x < capsym_timeline_view_get_label_width (self)))
    pick (self, track, (state & (GDK_CONTROL_MASK | GDK_SHIFT_MASK)) != 0);
  else if (track != NULL)
    select_mark (self,
                 capsym_tracks_find_mark (self->tracks, track,
                                          capsym_timeline_view_get_time (self, x - POINTER_REACH),
                                          capsym_timeline_view_get_time (self, x + POINTER_REACH)));
  else
    select_mark (self, NULL);
}

static void
on_drag_update (CapsymTimelineView *self, double dx, double dy, GtkGestureDrag *drag)
{
  double x;

  gtk_gesture_drag_get_start_point (drag, &x, NULL);
  self->is_dragging
      |= fabs (dx) >= MIN_DRAG && MAX (x, x + dx) > capsym_timeline_view_get_label_width (self);
  self->dragged_ns[0] = capsym_timeline_view_get_time (self, x);
  self->dragged_ns[1] = capsym_timeline_view_get_time (self, x + dx);
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

static void
on_drag_end (CapsymTimelineView *self, double dx, double dy, GtkGestureDrag *drag)
{
  const gint64 *ends = self->dragged_ns;
  double x, y;

  on_drag_update (self, dx, dy, drag);
  gtk_widget_grab_focus (GTK_WIDGET (self));
  gtk_gesture_drag_get_start_point (drag, &x, &y);
  if (self->is_dragging)
    capsym_scope_set_range (self->scope, MIN (ends[0], ends[1]), MAX (ends[0], ends[1]));
  else
    click (self, x, y, gtk_event_controller_get_current_event_state (GTK_EVENT_CONTROLLER (drag)));
  self->is_dragging = FALSE;
}

static void
on_motion (CapsymTimelineView *self, double x, double y)
{
  self->pointer_x = x;
}

static gboolean
on_scroll (CapsymTimelineView *self, double dx, double dy, GtkEventController *scroll)
{
  const GdkModifierType state = gtk_event_controller_get_current_event_state (scroll);
  const double length_ns = (double)(self->to_ns - self->from_ns);

  /* A touchpad counts in pixels, and a wheel in steps. */
  const double scale = gtk_event_controller_scroll_get_unit (GTK_EVENT_CONTROLLER_SCROLL (scroll))
                               == GDK_SCROLL_UNIT_SURFACE
                           ? 1.0 / self->row_height
                           : 1;

  if (state & GDK_CONTROL_MASK)
    capsym_timeline_view_zoom (self, pow (ZOOM_PER_STEP, dy * scale),
                               capsym_timeline_view_get_time (self, self->pointer_x));
  else if (state & GDK_SHIFT_MASK || fabs (dx) > fabs (dy))
    capsym_timeline_view_show (
        self, (double)self->from_ns + (dx + dy) * scale * length_ns / N_KEY_STEPS, length_ns);
  else
    gtk_adjustment_set_value (self->scrolling, gtk_adjustment_get_value (self->scrolling)
                                                   + dy * scale * self->row_height);
  return GDK_EVENT_STOP;
}

static gboolean
on_query_tooltip (CapsymTimelineView *self, int x, int y, gboolean is_keyboard, GtkTooltip *tooltip)
{
  const CapsymTrack *track
      = is_keyboard ? NULL : capsym_timeline_view_get_row (self, find_row (self, y));

  if (track == NULL || track->is_switch || self->is_dragging)
    return FALSE;

  g_autofree char *summary = capsym_tracks_dup_summary (self->tracks, track);
  g_autofree char *moment = capsym_tracks_dup_moment (
      self->tracks, track, capsym_timeline_view_get_time (self, x - POINTER_REACH),
      capsym_timeline_view_get_time (self, x + POINTER_REACH));
  g_autofree char *text = g_strjoin ("\n", summary, moment, NULL);

  gtk_tooltip_set_text (tooltip, text);
  return TRUE;
}

/* Moves the range, or only its end, by a step. The first step makes one at the view's start. */
static void
step_range (CapsymTimelineView *self, int direction, gboolean only_end)
{
  const CapsymScope *scope = self->scope;
  const gint64 view_ns = self->to_ns - self->from_ns, step_ns = MAX (view_ns / N_KEY_STEPS, 1);
  gint64 from_ns = self->from_ns, length_ns = step_ns;

  if (capsym_scope_has_range (scope))
    {
      length_ns = MIN (scope->to_ns - scope->from_ns + (only_end ? direction * step_ns : 0),
                       self->duration_ns);
      length_ns = length_ns > 0 ? length_ns : scope->to_ns - scope->from_ns;
      from_ns = CLAMP (scope->from_ns + (only_end ? 0 : direction * step_ns), 0,
                       self->duration_ns - length_ns);
    }
  if (from_ns < self->from_ns || from_ns + length_ns > self->to_ns)
    capsym_timeline_view_show (
        self, (double)(direction < 0 ? from_ns : from_ns + length_ns - view_ns), (double)view_ns);
  capsym_scope_set_range (self->scope, from_ns, from_ns + length_ns);
}

static gboolean
on_key (CapsymTimelineView *self, guint key, guint keycode, GdkModifierType state)
{
  const CapsymTrack *track = capsym_timeline_view_get_row (self, self->cursor);

  if (track == NULL || (state & (GDK_CONTROL_MASK | GDK_ALT_MASK)) != 0)
    return GDK_EVENT_PROPAGATE;
  if (key == GDK_KEY_Up || key == GDK_KEY_Down)
    capsym_timeline_view_set_cursor (self, key == GDK_KEY_Up ? MAX (self->cursor, 1) - 1
                                                             : self->cursor + 1);
  else if (key == GDK_KEY_Left || key == GDK_KEY_Right)
    step_range (self, key == GDK_KEY_Left ? -1 : 1, (state & GDK_SHIFT_MASK) != 0);
  else if (key == GDK_KEY_Return || key == GDK_KEY_KP_Enter || key == GDK_KEY_space)
    pick (self, track, key == GDK_KEY_space);
  else if (key == GDK_KEY_w)
    select_mark (self, capsym_tracks_find_mark (self->tracks, track, self->from_ns, self->to_ns));
  else if (key == GDK_KEY_plus || key == GDK_KEY_equal || key == GDK_KEY_KP_Add)
    capsym_timeline_view_zoom_in (self);
  else if (key == GDK_KEY_minus || key == GDK_KEY_KP_Subtract)
    capsym_timeline_view_zoom (self, 2, self->from_ns + (self->to_ns - self->from_ns) / 2);
  else if (key == GDK_KEY_Escape)
    select_mark (self, NULL);
  else
    return GDK_EVENT_PROPAGATE;
  return GDK_EVENT_STOP;
}

void
capsym_timeline_view_add_input (CapsymTimelineView *self)
{
  GtkEventController *drag = GTK_EVENT_CONTROLLER (gtk_gesture_drag_new ());
  GtkEventController *motion = gtk_event_controller_motion_new ();
  GtkEventController *scroll
      = gtk_event_controller_scroll_new (GTK_EVENT_CONTROLLER_SCROLL_BOTH_AXES);
  GtkEventController *keys = gtk_event_controller_key_new ();

  g_signal_connect_swapped (drag, "drag-update", G_CALLBACK (on_drag_update), self);
  g_signal_connect_swapped (drag, "drag-end", G_CALLBACK (on_drag_end), self);
  g_signal_connect_swapped (motion, "motion", G_CALLBACK (on_motion), self);
  g_signal_connect_swapped (scroll, "scroll", G_CALLBACK (on_scroll), self);
  g_signal_connect_swapped (keys, "key-pressed", G_CALLBACK (on_key), self);
  g_signal_connect (self, "query-tooltip", G_CALLBACK (on_query_tooltip), NULL);
  gtk_widget_add_controller (GTK_WIDGET (self), drag);
  gtk_widget_add_controller (GTK_WIDGET (self), motion);
  gtk_widget_add_controller (GTK_WIDGET (self), scroll);
  gtk_widget_add_controller (GTK_WIDGET (self), keys);
  gtk_widget_set_has_tooltip (GTK_WIDGET (self), TRUE);
}
