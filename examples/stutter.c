/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The application of docs/guides/gtk-frames.md. It moves a ball across its window and then quits.
 * Every 30th frame is late, because it sorts a table. */
#include <gtk/gtk.h>

#define N_FRAMES 120
#define N_SCORES 400000

static int frame;
static int scores[N_SCORES];

static int
compare_scores (const void *a, const void *b)
{
  return *(const int *)a - *(const int *)b;
}

/* Returns the best score. Not inlined, so that every compiler gives the guide's profile. */
G_GNUC_NO_INLINE static int
rank_scores (void)
{
  for (int i = 0; i < N_SCORES; i++)
    scores[i] = rand ();
  qsort (scores, N_SCORES, sizeof *scores, compare_scores);
  return scores[N_SCORES - 1];
}

static void
draw_ball (GtkDrawingArea *area, cairo_t *cr, int width, int height, gpointer unused)
{
  cairo_arc (cr, (double)width * frame / N_FRAMES, height / 2.0, 20, 0, 2 * G_PI);
  cairo_fill (cr);
}

static gboolean
on_tick (GtkWidget *area, GdkFrameClock *clock, gpointer unused)
{
  if (++frame % 30 == 15)
    g_debug ("best score: %d", rank_scores ());
  gtk_widget_queue_draw (area);
  return G_SOURCE_CONTINUE;
}

int
main (void)
{
  gtk_init ();

  GtkWidget *window = gtk_window_new (), *area = gtk_drawing_area_new ();
  gtk_drawing_area_set_draw_func (GTK_DRAWING_AREA (area), draw_ball, NULL, NULL);
  gtk_widget_add_tick_callback (area, on_tick, NULL, NULL);
  gtk_window_set_default_size (GTK_WINDOW (window), 400, 100);
  gtk_window_set_child (GTK_WINDOW (window), area);
  gtk_window_present (GTK_WINDOW (window));

  while (frame < N_FRAMES && g_list_model_get_n_items (gtk_window_get_toplevels ()) > 0)
    g_main_context_iteration (NULL, TRUE);
  return 0;
}
