/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Where the flame graph's boxes lie. Boxes too narrow to see are never made, nor is the tree below
 * them visited, so the cost follows the size of the window and not that of the tree. */
#pragma once

#include "app/capsym-app-private.h"

typedef struct
{
  guint node;
  guint depth;
  double x;
  double width;
} CapsymBox;

typedef struct
{
  GArray *boxes;      /* CapsymBox, row by row from the root's, each from left to right */
  GArray *row_starts; /* guint: the index of each row's first box, and then the number of boxes */
} CapsymFlameLayout;

/* The node @zoomed and its callers fill @width. */
CapsymFlameLayout *capsym_flame_layout_new (CapsymProfile *profile, guint zoomed, double width);
void capsym_flame_layout_free (CapsymFlameLayout *self);

guint capsym_flame_layout_get_n_rows (const CapsymFlameLayout *self);

/* Past the last row there are no boxes. */
const CapsymBox *capsym_flame_layout_get_row (const CapsymFlameLayout *self, guint depth,
                                              guint *n_boxes);

/* These return NULL if there is no such box. */
const CapsymBox *capsym_flame_layout_pick (const CapsymFlameLayout *self, guint depth, double x);
const CapsymBox *capsym_flame_layout_find (const CapsymFlameLayout *self, guint node);
