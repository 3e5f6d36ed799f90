/* Draws a flame graph that is complete as a picture. flame-graph.js adds zoom and search. All texts
 * are printable, and are escaped here. */
#pragma once

#include "export/capsym-export-file-private.h"

/* Frames with less than this part of the whole are left out: about a twentieth of a pixel. */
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
  const GPtrArray *description;   /* lines */
  guint64 total;
  guint max_depth;
} CapsymFlameHead;

typedef struct
{
  const char *name;
  const char *module;  /* or NULL */
  const char *amount;  /* for the tooltip */
  const char *keyword; /* its class */
  guint colour;
  guint depth;
  guint64 weight;
} CapsymFlameFrame;

typedef struct
{
  CapsymExportFile *file;
  GString *text;
  guint64 *starts; /* where the next frame of each row starts */
  guint64 total;
  guint max_depth;
} CapsymFlameGraph;

void capsym_flame_graph_begin (CapsymFlameGraph *self, CapsymExportFile *file,
                               const CapsymFlameHead *head);

/* Takes the frames in depth-first order. */
gboolean capsym_flame_graph_add (CapsymFlameGraph *self, const CapsymFlameFrame *frame,
                                 GError **error);
gboolean capsym_flame_graph_end (CapsymFlameGraph *self, GError **error);

void capsym_flame_graph_clear (CapsymFlameGraph *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CapsymFlameGraph, capsym_flame_graph_clear)

guint capsym_colour_mix (const guint8 from[3], const guint8 to[3], guint part_of_255);
