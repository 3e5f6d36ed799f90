/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "app/capsym-timeline-view-private.h"

#include "app/capsym-wording-private.h"

#define ROW_PADDING 4
#define MAX_LABEL_WIDTH 190
#define MAX_NATURAL_ROWS 10
#define MIN_LENGTH_NS 100000.0

/* Years, and still safe to add to. */
#define MAX_DURATION_NS (G_MAXINT64 / 8)

G_DEFINE_FINAL_TYPE (CapsymTimelineView, capsym_timeline_view, GTK_TYPE_WIDGET)

int
capsym_timeline_view_get_label_width (CapsymTimelineView *self)
{
  return MIN (gtk_widget_get_width (GTK_WIDGET (self)) * 3 / 10, MAX_LABEL_WIDTH);
}

static double
get_ns_per_pixel (CapsymTimelineView *self)
{
  return (double)(self->to_ns - self->from_ns)
         / MAX (gtk_widget_get_width (GTK_WIDGET (self))
                    - capsym_timeline_view_get_label_width (self),
                1);
}

double
capsym_timeline_view_get_x (CapsymTimelineView *self, double ns)
{
  return capsym_timeline_view_get_label_width (self)
         + (ns - (double)self->from_ns) / get_ns_per_pixel (self);
}

gint64
capsym_timeline_view_get_time (CapsymTimelineView *self, double x)
{
  const double ns = (double)self->from_ns
                    + (x - capsym_timeline_view_get_label_width (self)) * get_ns_per_pixel (self);

  return (gint64)CLAMP (ns, (double)self->from_ns, (double)self->to_ns);
}

void
capsym_timeline_view_show (CapsymTimelineView *self, double from_ns, double length_ns)
{
  const gint64 length = (gint64)MIN (MAX (length_ns, MIN_LENGTH_NS), (double)self->duration_ns);

  self->from_ns = (gint64)CLAMP (from_ns, 0, (double)(self->duration_ns - length));
  self->to_ns = self->from_ns + length;
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

void
capsym_timeline_view_zoom (CapsymTimelineView *self, double factor, gint64 around_ns)
{
  const double length_ns = (double)(self->to_ns - self->from_ns);

  if (length_ns * factor >= MIN_LENGTH_NS)
    capsym_timeline_view_show (
        self, (double)around_ns - (double)(around_ns - self->from_ns) * factor, length_ns * factor);
}

void
capsym_timeline_view_zoom_in (CapsymTimelineView *self)
{
  const CapsymScope *scope = self->scope;
  const double length_ns = (double)(scope->to_ns - scope->from_ns);

  if (capsym_scope_has_range (scope) && 1.5 * length_ns < (double)(self->to_ns - self->from_ns))
    capsym_timeline_view_show (self, (double)scope->from_ns - length_ns / 10, 1.2 * length_ns);
  else
    capsym_timeline_view_zoom (self, 0.5, self->from_ns + (self->to_ns - self->from_ns) / 2);
}

void
capsym_timeline_view_show_all (CapsymTimelineView *self)
{
  capsym_timeline_view_show (self, 0, (double)self->duration_ns);
}

gboolean
capsym_timeline_view_is_picked (const CapsymTimelineView *self, const CapsymTrack *track)
{
  if (track->is_switch || track->kind == CAPSYM_TRACK_COUNTER)
    return FALSE;
  if (track->kind == CAPSYM_TRACK_THREAD)
    return capsym_scope_has_tid (self->scope, capsym_entry_get_tid (capsym_timeline_get_thread (
                                                  self->tracks->timeline, track->index)));

  g_autofree char *name = capsym_tracks_dup_name (self->tracks, track);

  return g_strcmp0 (self->scope->mark, name) == 0;
}

/* For a screen reader: the cursor's row, and what it holds in the selected range. */
static void
update_description (CapsymTimelineView *self)
{
  const CapsymTrack *track = capsym_timeline_view_get_row (self, self->cursor);
  const CapsymScope *scope = self->scope;

  if (track == NULL)
    return;

  g_autofree char *summary = capsym_tracks_dup_summary (self->tracks, track);
  g_autofree char *moment
      = capsym_tracks_dup_moment (self->tracks, track, scope->from_ns, scope->to_ns);
  g_autoptr (GString) text = g_string_new (summary);

  if (capsym_timeline_view_is_picked (self, track))
    g_string_append_printf (text, "; %s", _ ("selected"));
  if (capsym_scope_has_range (scope))
    {
      g_autofree char *range = capsym_dup_range (scope->from_ns, scope->to_ns);

      g_string_append_printf (text, "; %s%s%s", range, moment != NULL ? ": " : "",
                              moment != NULL ? moment : "");
    }
  gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION,
                                  text->str, -1);
}

static void
update_scrolling (CapsymTimelineView *self, int height)
{
  const double row = self->row_height, page = MAX (height - row, 1);

  gtk_adjustment_configure (self->scrolling, gtk_adjustment_get_value (self->scrolling), 0,
                            MAX (self->rows->len * row, page), row, page, page);
}

void
capsym_timeline_view_set_cursor (CapsymTimelineView *self, guint row)
{
  self->cursor = MIN (row, MAX (self->rows->len, 1) - 1);
  gtk_adjustment_clamp_page (self->scrolling, self->cursor * self->row_height,
                             (self->cursor + 1) * self->row_height);
  update_description (self);
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

void
capsym_timeline_view_list_rows (CapsymTimelineView *self)
{
  g_array_unref (self->rows);
  self->rows = capsym_tracks_list (self->tracks, self->shows_all);
  self->cursor = MIN (self->cursor, MAX (self->rows->len, 1) - 1);
  update_description (self);
  gtk_widget_queue_resize (GTK_WIDGET (self));
}

static void
on_read (gpointer owner, gpointer tracks, const GError *error)
{
  CapsymTimelineView *self = owner;

  /* The other views say why the capture cannot be read. */
  if (tracks == NULL)
    return;
  g_clear_pointer (&self->tracks, capsym_tracks_unref);
  self->tracks = capsym_tracks_ref (tracks);
  capsym_timeline_view_list_rows (self);
  g_signal_emit_by_name (self, "read");
}

static void
on_scope_changed (CapsymTimelineView *self)
{
  static const CapsymWork work = { capsym_tracks_read, capsym_tracks_unref, on_read };
  const CapsymDocument *document = self->scope->document;

  if (self->reading == NULL || self->event != self->scope->event)
    {
      g_autoptr (CapsymFilter) filter = capsym_filter_new ();

      self->event = self->scope->event;
      capsym_filter_set_event (
          filter,
          self->event != 0 ? capsym_event_get_name (document->events->pdata[self->event]) : NULL);
      capsym_work_start (&self->reading, &work, &(CapsymWorkInput){ document->profile, filter },
                         self);
    }
  update_description (self);
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

GtkWidget *
capsym_timeline_view_new_pane (CapsymScope *scope, CapsymTimelineView **view)
{
  CapsymTimelineView *self = *view
      = g_object_new (CAPSYM_TYPE_TIMELINE_VIEW, "hexpand", TRUE, NULL);
  GtkWidget *pane = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 0);
  const gint64 duration_ns = capsym_capture_get_duration (scope->document->capture);

  self->scope = g_object_ref (scope);
  self->duration_ns = CLAMP (duration_ns, 1, MAX_DURATION_NS);
  capsym_timeline_view_show_all (self);
  g_signal_connect_object (scope, "changed", G_CALLBACK (on_scope_changed), self,
                           G_CONNECT_SWAPPED);
  on_scope_changed (self);
  gtk_widget_add_css_class (pane, "view");
  gtk_box_append (GTK_BOX (pane), GTK_WIDGET (self));
  gtk_box_append (GTK_BOX (pane), gtk_scrollbar_new (GTK_ORIENTATION_VERTICAL, self->scrolling));
  return pane;
}

static void
capsym_timeline_view_measure (GtkWidget *widget, GtkOrientation orientation, int for_size,
                              int *minimum, int *natural, int *minimum_baseline,
                              int *natural_baseline)
{
  CapsymTimelineView *self = CAPSYM_TIMELINE_VIEW (widget);
  g_autoptr (PangoLayout) text = gtk_widget_create_pango_layout (widget, "X");

  pango_layout_get_pixel_size (text, NULL, &self->row_height);
  self->row_height += ROW_PADDING;
  if (orientation == GTK_ORIENTATION_HORIZONTAL)
    return;
  *minimum = 2 * self->row_height;
  *natural = (1 + (int)CLAMP (self->rows->len, 1, MAX_NATURAL_ROWS)) * self->row_height;
}

static void
capsym_timeline_view_size_allocate (GtkWidget *widget, int width, int height, int baseline)
{
  update_scrolling (CAPSYM_TIMELINE_VIEW (widget), height);
}

static void
capsym_timeline_view_dispose (GObject *object)
{
  capsym_work_cancel (&CAPSYM_TIMELINE_VIEW (object)->reading);
  G_OBJECT_CLASS (capsym_timeline_view_parent_class)->dispose (object);
}

static void
capsym_timeline_view_finalize (GObject *object)
{
  CapsymTimelineView *self = CAPSYM_TIMELINE_VIEW (object);

  g_object_unref (self->scope);
  g_object_unref (self->scrolling);
  g_clear_pointer (&self->tracks, capsym_tracks_unref);
  g_array_unref (self->rows);
  G_OBJECT_CLASS (capsym_timeline_view_parent_class)->finalize (object);
}

static void
capsym_timeline_view_class_init (CapsymTimelineViewClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = capsym_timeline_view_dispose;
  G_OBJECT_CLASS (klass)->finalize = capsym_timeline_view_finalize;
  widget_class->measure = capsym_timeline_view_measure;
  widget_class->size_allocate = capsym_timeline_view_size_allocate;
  widget_class->snapshot = capsym_timeline_view_snapshot;
  g_signal_new ("read", CAPSYM_TYPE_TIMELINE_VIEW, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                G_TYPE_NONE, 0);
  gtk_widget_class_set_css_name (widget_class, "timeline");
  gtk_widget_class_set_accessible_role (widget_class, GTK_ACCESSIBLE_ROLE_IMG);
}

static void
capsym_timeline_view_init (CapsymTimelineView *self)
{
  GtkWidget *widget = GTK_WIDGET (self);

  self->row_height = 1;
  self->rows = g_array_new (FALSE, FALSE, sizeof (CapsymTrack));
  self->scrolling = g_object_ref_sink (gtk_adjustment_new (0, 0, 0, 0, 0, 0));
  gtk_widget_set_focusable (widget, TRUE);
  gtk_widget_set_overflow (widget, GTK_OVERFLOW_HIDDEN);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                  _ ("Timeline"), -1);
  g_signal_connect (self, "notify::has-focus", G_CALLBACK (gtk_widget_queue_draw), NULL);
  g_signal_connect_object (self->scrolling, "value-changed", G_CALLBACK (gtk_widget_queue_draw),
                           self, G_CONNECT_SWAPPED);
  capsym_timeline_view_add_input (self);
}
