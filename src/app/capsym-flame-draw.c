/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Painting the rows of the flame graph that are in view. */
#include "app/capsym-flame-graph-private.h"

#include "app/capsym-wording-private.h"

#include <math.h>

#define TEXT_MARGIN 4
#define MIN_TEXT_WIDTH 36

typedef struct
{
  CapsymFlameGraph *graph;
  GtkSnapshot *snapshot;
  PangoLayout *text;
  GdkRGBA foreground;
  gboolean is_dark;
} Painter;

/* The hue tells the kind of code, and varies with the name so that neighbours differ. */
static GdkRGBA
get_colour (const Painter *painter, CapsymEntry *entry)
{
  static const struct
  {
    float hue, hue_range, saturation;
  } tints[] = {
    [CAPSYM_KIND_UNKNOWN] = { 0.10F, 0, 0.10F }, [CAPSYM_KIND_USER] = { 0.03F, 0.10F, 0.50F },
    [CAPSYM_KIND_JIT] = { 0.28F, 0.10F, 0.40F }, [CAPSYM_KIND_KERNEL] = { 0.54F, 0.08F, 0.36F },
    [CAPSYM_KIND_PROCESS] = { 0.72F, 0, 0.06F },
  };
  const CapsymKind kind = MIN (capsym_entry_get_kind (entry), CAPSYM_KIND_PROCESS);
  const char *name = capsym_entry_get_name (entry);
  guint32 hash = 0;

  for (guint i = 0; i < 64 && name[i] != '\0'; i++)
    hash = (hash + (guchar)name[i]) * 2654435761U;

  GHashTable *matches = painter->graph->matches;
  const gboolean is_match = matches != NULL && g_hash_table_contains (matches, entry);
  const float hue
      = is_match ? 0.8F : tints[kind].hue + tints[kind].hue_range * (float)(hash >> 24) / 255;
  const float saturation = is_match ? 0.4F : tints[kind].saturation;
  const float light_value = saturation > 0.2F ? 0.99F : 0.88F,
              dark_value = saturation > 0.2F ? 0.52F : 0.34F;
  GdkRGBA colour = { .alpha = matches != NULL && !is_match ? 0.35F : 1 };

  gtk_hsv_to_rgb (hue, painter->is_dark ? saturation * 1.5F : saturation,
                  painter->is_dark ? dark_value : light_value, &colour.red, &colour.green,
                  &colour.blue);
  return colour;
}

static void
paint_name (const Painter *painter, guint node, const graphene_rect_t *area)
{
  g_autofree char *name = capsym_dup_node_name (painter->graph->profile, node);
  int height;

  pango_layout_set_text (painter->text, name, -1);
  pango_layout_set_width (painter->text, (int)(area->size.width - 2 * TEXT_MARGIN) * PANGO_SCALE);
  pango_layout_get_pixel_size (painter->text, NULL, &height);
  gtk_snapshot_save (painter->snapshot);
  gtk_snapshot_translate (
      painter->snapshot,
      &GRAPHENE_POINT_INIT (area->origin.x + TEXT_MARGIN,
                            area->origin.y + floorf ((area->size.height - (float)height) / 2)));
  gtk_snapshot_append_layout (painter->snapshot, painter->text, &painter->foreground);
  gtk_snapshot_restore (painter->snapshot);
}

static void
paint_outline (const Painter *painter, const graphene_rect_t *area)
{
  const float width = gtk_widget_has_focus (GTK_WIDGET (painter->graph)) ? 2 : 1;
  const GdkRGBA colour = painter->foreground;
  GskRoundedRect outline;

  gsk_rounded_rect_init_from_rect (&outline, area, 0);
  gtk_snapshot_append_border (painter->snapshot, &outline, (float[]){ width, width, width, width },
                              (GdkRGBA[]){ colour, colour, colour, colour });
}

static void
paint_box (const Painter *painter, const CapsymBox *box, float y, gboolean is_above_zoom)
{
  CapsymFlameGraph *graph = painter->graph;
  const float left = (float)round (box->x), width = (float)round (box->x + box->width) - left;
  const graphene_rect_t area
      = GRAPHENE_RECT_INIT (left, y, width > 2 ? width - 1 : width, (float)graph->row_height - 1);
  GdkRGBA colour = get_colour (painter, capsym_profile_get_node_entry (graph->profile, box->node));

  /* Callers of the zoomed node are faded, since their width is not to scale. */
  if (is_above_zoom)
    colour.alpha *= 0.5F;
  gtk_snapshot_append_color (painter->snapshot, &colour, &area);
  if (width >= MIN_TEXT_WIDTH)
    paint_name (painter, box->node, &area);
  if (box->node == graph->selected
      && (box->node != 0 || gtk_widget_has_visible_focus (GTK_WIDGET (graph))))
    paint_outline (painter, &area);
}

void
capsym_flame_graph_snapshot (GtkWidget *widget, GtkSnapshot *snapshot)
{
  CapsymFlameGraph *self = CAPSYM_FLAME_GRAPH (widget);
  const CapsymFlameLayout *layout = capsym_flame_graph_get_layout (self);
  const guint zoomed_depth = capsym_flame_layout_find (layout, self->zoomed)->depth;
  const int top = (int)gtk_adjustment_get_value (self->vadjustment);
  g_autoptr (PangoLayout) text = gtk_widget_create_pango_layout (widget, NULL);
  Painter painter = { self, snapshot, text,
                      .is_dark = adw_style_manager_get_dark (adw_style_manager_get_default ()) };

  gtk_style_context_get_color (gtk_widget_get_style_context (widget), &painter.foreground);
  pango_layout_set_ellipsize (text, PANGO_ELLIPSIZE_END);
  pango_layout_set_single_paragraph_mode (text, TRUE);
  for (int depth = top / self->row_height;
       depth * self->row_height < top + gtk_widget_get_height (widget); depth++)
    {
      guint n_boxes;
      const CapsymBox *row = capsym_flame_layout_get_row (layout, depth, &n_boxes);

      for (guint i = 0; i < n_boxes; i++)
        paint_box (&painter, &row[i], (float)(depth * self->row_height - top),
                   row[i].depth < zoomed_depth);
    }
}
