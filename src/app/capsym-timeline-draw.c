/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Painting the timeline's ruler and the rows that are in view. */
#include "app/capsym-timeline-view-private.h"

#include <math.h>

#define TEXT_MARGIN 8
#define MIN_TICK_DISTANCE 80
#define N_PEAK_THREADS 8

/* These suit both the light and the dark style. */
static const GdkRGBA state_colours[] = {
  [CAPSYM_THREAD_RUNNING] = { 0.93F, 0.45F, 0.16F, 1 },
  [CAPSYM_THREAD_READY] = { 0.96F, 0.80F, 0.20F, 1 },
  [CAPSYM_THREAD_BLOCKED] = { 0.38F, 0.58F, 0.85F, 0.35F },
};
static const GdkRGBA mark_colour = { 0.65F, 0.36F, 0.78F, 1 };
static const GdkRGBA counter_colour = { 0.18F, 0.66F, 0.52F, 0.8F };
static const GdkRGBA accent = { 0.21F, 0.52F, 0.89F, 1 };

typedef struct
{
  CapsymTimelineView *view;
  GtkSnapshot *snapshot;
  PangoLayout *text;
  GdkRGBA foreground;
  int left; /* of the graphs */
  int width;
  double peak_rate;
} Painter;

static void
fill (const Painter *painter, GdkRGBA colour, float alpha, double x, double y, double width,
      double height)
{
  colour.alpha *= alpha;
  gtk_snapshot_append_color (painter->snapshot, &colour,
                             &GRAPHENE_RECT_INIT ((float)x, (float)y, (float)width, (float)height));
}

static void
write_text (const Painter *painter, const char *text, double x, double y, int width, float alpha)
{
  GdkRGBA colour = painter->foreground;

  colour.alpha *= alpha;
  pango_layout_set_text (painter->text, text, -1);
  pango_layout_set_width (painter->text, MAX (width, 1) * PANGO_SCALE);
  gtk_snapshot_save (painter->snapshot);
  gtk_snapshot_translate (painter->snapshot, &GRAPHENE_POINT_INIT ((float)x, (float)y + 2));
  gtk_snapshot_append_layout (painter->snapshot, painter->text, &colour);
  gtk_snapshot_restore (painter->snapshot);
}

/* A row's graph is an image, which costs the same however much it shows. */
typedef struct
{
  guint8 *pixels;
  int width;
  int height;
} Graph;

/* Adds @colour to the part of column @x between two heights, which run from 0 to 1. */
static void
fill_column (const Graph *graph, int x, double low, double high, const GdkRGBA *colour)
{
  const float channels[] = { colour->red, colour->green, colour->blue, 1 };

  low = CLAMP (low, 0, 1) * graph->height;
  high = CLAMP (high, 0, 1) * graph->height;
  for (int y = (int)low; y < high; y++)
    {
      guint8 *pixel = &graph->pixels[4 * ((graph->height - 1 - y) * graph->width + x)];
      const double cover = 255 * colour->alpha * (MIN (high, y + 1) - MAX (low, y));

      for (gsize i = 0; i < G_N_ELEMENTS (channels); i++)
        pixel[i] = (guint8)MIN (pixel[i] + cover * channels[i], 255);
    }
}

static GArray *
list_rates (const Painter *painter, guint thread, CapsymThreadState state)
{
  const CapsymTimelineView *view = painter->view;

  return capsym_timeline_list_rates (view->tracks->timeline, thread, state, view->from_ns,
                                     view->to_ns, painter->width);
}

static void
draw_thread (const Painter *painter, const Graph *graph, guint thread)
{
  g_autofree double *heights = g_new0 (double, graph->width);

  for (CapsymThreadState state = 0; state < G_N_ELEMENTS (state_colours); state++)
    {
      g_autoptr (GArray) rates = list_rates (painter, thread, state);

      for (int x = 0; x < graph->width; x++)
        {
          const double height = g_array_index (rates, double, x) / painter->peak_rate;

          fill_column (graph, x, heights[x], heights[x] + height, &state_colours[state]);
          heights[x] += height;
        }
    }
}

/* A mark is the higher the longer it is, so that a slow one stands out among thousands. */
static void
draw_marks (const Painter *painter, const Graph *graph, CapsymMarkSeries *series)
{
  CapsymTimelineView *view = painter->view;
  const double longest_ns
      = (double)MAX (capsym_mark_get_duration (capsym_mark_series_get_longest (series)), 1);
  const double pixels_per_ns = graph->width / (double)(view->to_ns - view->from_ns);
  g_autofree double *heights = g_new0 (double, graph->width);

  for (guint i = 0; i < capsym_mark_series_get_n_marks (series); i++)
    {
      CapsymMark *mark = capsym_mark_series_get_mark (series, i);
      const double duration_ns = (double)MAX (capsym_mark_get_duration (mark), 0);
      const double left
          = (double)(capsym_mark_get_time (mark) - view->tracks->begin_time - view->from_ns)
            * pixels_per_ns;
      const double right = MAX (left + duration_ns * pixels_per_ns - 1, floor (left) + 1);

      for (int x = (int)CLAMP (left, 0, graph->width); x < graph->width && x < right; x++)
        heights[x] = MAX (heights[x], 0.25 + 0.75 * duration_ns / longest_ns);
    }
  for (int x = 0; x < graph->width; x++)
    fill_column (graph, x, 0, heights[x], &mark_colour);
}

/* From its least level to its greatest. Each holds for the time before it. */
static void
draw_counter (const Painter *painter, const Graph *graph, CapsymCounter *counter)
{
  CapsymTimelineView *view = painter->view;
  g_autofree double *heights = g_new0 (double, graph->width);
  double least = INFINITY, greatest = -INFINITY, left = 0;

  for (guint i = 0; i < capsym_counter_get_n_values (counter); i++)
    {
      least = fmin (least, capsym_counter_get_level (counter, i));
      greatest = fmax (greatest, capsym_counter_get_level (counter, i));
    }
  for (guint i = 0; i < capsym_counter_get_n_values (counter); i++)
    {
      const double right
          = capsym_timeline_view_get_x (view, (double)capsym_counter_get_time (counter, i)
                                                  - (double)view->tracks->begin_time)
            - painter->left;
      const double height
          = 0.06 + 0.94 * (capsym_counter_get_level (counter, i) - least) / (greatest - least);

      for (int x = (int)CLAMP (i > 0 ? left : right, 0, graph->width);
           x < graph->width && x < right; x++)
        heights[x] = fmax (heights[x], height);
      left = right;
    }
  for (int x = 0; x < graph->width; x++)
    fill_column (graph, x, 0, heights[x], &counter_colour);
}

static void
paint_graph (const Painter *painter, const CapsymTrack *track, int y)
{
  const CapsymTracks *tracks = painter->view->tracks;
  const int height = painter->view->row_height - 3;
  const gsize size = (gsize)4 * painter->width * height;
  const Graph graph = { g_malloc0 (size), painter->width, height };

  if (track->kind == CAPSYM_TRACK_THREAD)
    draw_thread (painter, &graph, track->index);
  else if (track->kind == CAPSYM_TRACK_MARKS)
    draw_marks (painter, &graph, tracks->mark_series->pdata[track->index]);
  else
    draw_counter (painter, &graph, tracks->counters->pdata[track->index]);

  g_autoptr (GBytes) bytes = g_bytes_new_take (graph.pixels, size);
  g_autoptr (GdkTexture) texture = gdk_memory_texture_new (
      graph.width, height, GDK_MEMORY_R8G8B8A8_PREMULTIPLIED, bytes, (gsize)4 * graph.width);

  gtk_snapshot_append_texture (painter->snapshot, texture,
                               &GRAPHENE_RECT_INIT (painter->left, y + 2, graph.width, height));
}

static void
paint_row (const Painter *painter, guint row, int y)
{
  CapsymTimelineView *view = painter->view;
  const CapsymTrack *track = capsym_timeline_view_get_row (view, row);
  const gboolean is_picked = capsym_timeline_view_is_picked (view, track);
  const gboolean is_left_out = track->kind == CAPSYM_TRACK_THREAD && !track->is_switch && !is_picked
                               && view->scope->tids->len > 0;
  g_autofree char *name = capsym_tracks_dup_name (view->tracks, track);

  if (is_picked)
    fill (painter, accent, 0.25F, 0, y, painter->left, view->row_height);
  if (row == view->cursor && gtk_widget_has_visible_focus (GTK_WIDGET (view)))
    fill (painter, accent, 1, 0, y, 3, view->row_height);
  fill (painter, painter->foreground, 0.06F, 0, y + view->row_height - 1,
        painter->left + painter->width, 1);

  gtk_snapshot_push_opacity (painter->snapshot, is_left_out ? 0.35 : 1);
  write_text (painter, name, TEXT_MARGIN, y,
              (track->is_switch ? painter->width : 0) + painter->left - 2 * TEXT_MARGIN,
              track->is_switch ? 0.6F : 1);
  if (!track->is_switch)
    paint_graph (painter, track, y);
  gtk_snapshot_pop (painter->snapshot);
}

static void
paint_ruler (const Painter *painter)
{
  CapsymTimelineView *view = painter->view;
  const double least_ns
      = (double)(view->to_ns - view->from_ns) * MIN_TICK_DISTANCE / painter->width;
  const double power = pow (10, floor (log10 (least_ns)));
  const double step_ns = power * (least_ns <= 2 * power ? 2 : least_ns <= 5 * power ? 5 : 10);
  const int n_decimals = (int)CLAMP (ceil (log10 (1e9 / step_ns) - 0.01), 0, 9);

  for (gint64 tick = (gint64)ceil ((double)view->from_ns / step_ns);
       (double)tick * step_ns < (double)view->to_ns; tick++)
    {
      const double x = floor (capsym_timeline_view_get_x (view, (double)tick * step_ns));
      /* Translators: seconds */
      g_autofree char *text
          = g_strdup_printf (_ ("%.*f s"), n_decimals, (double)tick * step_ns / 1e9);

      fill (painter, painter->foreground, 0.12F, x, 0, 1,
            gtk_widget_get_height (GTK_WIDGET (view)));
      write_text (painter, text, x + 4, 0, MIN_TICK_DISTANCE, 0.6F);
    }
}

static void
paint_range (const Painter *painter)
{
  CapsymTimelineView *view = painter->view;
  const gint64 *dragged = view->dragged_ns;
  const gint64 from_ns = view->is_dragging ? MIN (dragged[0], dragged[1]) : view->scope->from_ns;
  const gint64 to_ns = view->is_dragging ? MAX (dragged[0], dragged[1]) : view->scope->to_ns;
  const int height = gtk_widget_get_height (GTK_WIDGET (view));

  if (from_ns >= to_ns || to_ns < view->from_ns || from_ns > view->to_ns)
    return;

  const double left
      = floor (capsym_timeline_view_get_x (view, (double)MAX (from_ns, view->from_ns)));
  const double right = ceil (capsym_timeline_view_get_x (view, (double)MIN (to_ns, view->to_ns)));

  fill (painter, accent, 0.18F, left, 0, right - left, height);
  fill (painter, accent, 1, left, 0, 1, height);
  fill (painter, accent, 1, right - 1, 0, 1, height);
}

/* A thread can run for all of the time. Other events are drawn to the peak of the busiest threads.
 */
static double
find_peak_rate (const Painter *painter)
{
  CapsymTimeline *timeline = painter->view->tracks->timeline;
  double peak = G_MINDOUBLE;

  if (capsym_timeline_is_time (timeline))
    return 1;
  for (guint thread = 0; thread < MIN (capsym_timeline_get_n_threads (timeline), N_PEAK_THREADS);
       thread++)
    {
      g_autoptr (GArray) rates = list_rates (painter, thread, CAPSYM_THREAD_RUNNING);

      for (guint i = 0; i < rates->len; i++)
        peak = MAX (peak, g_array_index (rates, double, i));
    }
  return peak;
}

void
capsym_timeline_view_snapshot (GtkWidget *widget, GtkSnapshot *snapshot)
{
  CapsymTimelineView *self = CAPSYM_TIMELINE_VIEW (widget);
  const int width = gtk_widget_get_width (widget), height = gtk_widget_get_height (widget);
  const int top = (int)gtk_adjustment_get_value (self->scrolling);
  g_autoptr (PangoLayout) text = gtk_widget_create_pango_layout (widget, NULL);
  Painter painter = { self, snapshot, text, .left = capsym_timeline_view_get_label_width (self) };

  painter.width = width - painter.left;
  if (self->tracks == NULL || painter.width <= 0)
    return;
  painter.peak_rate = find_peak_rate (&painter);
  gtk_style_context_get_color (gtk_widget_get_style_context (widget), &painter.foreground);
  pango_layout_set_ellipsize (text, PANGO_ELLIPSIZE_MIDDLE);
  pango_layout_set_single_paragraph_mode (text, TRUE);

  paint_ruler (&painter);
  gtk_snapshot_push_clip (
      snapshot, &GRAPHENE_RECT_INIT (0, self->row_height, width, height - self->row_height));
  for (int row = top / self->row_height;
       (guint)row < self->rows->len && (row + 1) * self->row_height - top < height; row++)
    paint_row (&painter, row, (row + 1) * self->row_height - top);
  gtk_snapshot_pop (snapshot);
  paint_range (&painter);
}
