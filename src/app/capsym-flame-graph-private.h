/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A profile's call tree as boxes, the root at the top. It emits `changed` when the selection or the
 * zoom does, and `menu` with a point when the selected box is clicked for its menu. */
#pragma once

#include "app/capsym-flame-layout-private.h"

#define CAPSYM_TYPE_FLAME_GRAPH (capsym_flame_graph_get_type ())
G_DECLARE_FINAL_TYPE (CapsymFlameGraph, capsym_flame_graph, CAPSYM, FLAME_GRAPH, GtkWidget)

/* Only the graph's own files write these. */
struct _CapsymFlameGraph
{
  GtkWidget parent_instance;

  CapsymProfile *profile;
  guint zoomed;
  guint selected;
  GHashTable *matches; /* a set of CapsymEntry, or NULL without a search */

  CapsymFlameLayout *layout; /* NULL until it is needed */
  int layout_width;
  int row_height;
  gboolean should_reveal;
  GtkAdjustment *vadjustment;
};

/* Stays zoomed to the same call, as far as @profile has it. */
void capsym_flame_graph_set_profile (CapsymFlameGraph *self, CapsymProfile *profile);

/* @matches may be NULL. */
void capsym_flame_graph_set_matches (CapsymFlameGraph *self, GHashTable *matches);

/* Zooms as far as it takes for @node to be seen. */
void capsym_flame_graph_select (CapsymFlameGraph *self, guint node);
void capsym_flame_graph_zoom (CapsymFlameGraph *self, guint node);
void capsym_flame_graph_zoom_out (CapsymFlameGraph *self);

const CapsymFlameLayout *capsym_flame_graph_get_layout (CapsymFlameGraph *self);

/* capsym-flame-draw.c */
void capsym_flame_graph_snapshot (GtkWidget *widget, GtkSnapshot *snapshot);

/* capsym-flame-input.c */
void capsym_flame_graph_add_input (CapsymFlameGraph *self);
