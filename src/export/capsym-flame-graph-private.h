/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Draws a flame graph that is complete as a picture. flame-graph.js adds zoom and search. All texts
 * are printable, and are escaped here. */
#pragma once

#include "export/capsym-export-file-private.h"

/* Frames with less than this part of the whole are merged: about a twentieth of a pixel. */
#define CAPSYM_FLAME_FINEST_PART 20000

typedef struct
{
  const char *label;
  guint colour; /* 0xRRGGBB */
} CapsymLegendItem;

typedef struct
{
  const char *name;
  const char *amount;
  const CapsymLegendItem *legend; /* ends with a NULL label */
  GPtrArray *description;         /* lines, to which one may be added */
} CapsymFlameHead;

typedef struct
{
  guint parent; /* 0 in the root, which is the first */
  guint item;   /* for the describing function */
  guint64 self_weight;
  guint64 weight; /* may include children that are not listed */
} CapsymFlameNode;

/* It owns its texts. */
typedef struct
{
  char *name;
  char *module;        /* or NULL */
  char *amount;        /* for the tooltip */
  const char *keyword; /* its class */
  guint colour;
} CapsymFlameFrame;

typedef CapsymFlameFrame (*CapsymFlameDescribeFunc) (const CapsymFlameNode *node,
                                                     gpointer user_data);

/* @nodes are in depth-first order. The narrowest are merged until the file is under 5 MB. */
gboolean capsym_flame_graph_write (CapsymExportFile *file, const CapsymFlameHead *head,
                                   const GArray *nodes, CapsymFlameDescribeFunc describe,
                                   gpointer user_data, GError **error);

guint capsym_colour_mix (const guint8 from[3], const guint8 to[3], guint part_of_255);
