/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What the two views of an annotation share while its rows are made. */
#pragma once

#include "profile/capsym-annotation.h"
#include "profile/capsym-entry-private.h"
#include "profile/capsym-profile-private.h"
#include "profile/capsym-shares-private.h"
#include "symbols/capsym-excerpt-private.h"

struct _CapsymAnnotationRow
{
  GObject parent_instance;
  CapsymEntry *entry;
  char *text;
  guint depth;
  gboolean is_instruction;
  guint64 address;
};

/* A stack frame that is in the annotated function. */
typedef struct
{
  const CapsymLocation *location;
  const CapsymLine *own_line; /* of its chain of inlined calls, the one in that function; or NULL */
  guint stack;
  gboolean is_leaf;
} CapsymHit;

typedef struct
{
  CapsymCapture *capture;
  const CapsymStacks *stacks;
  const char *const *source_dirs; /* or NULL */
  char *name;
  const CapsymModule *module;
  GArray *hits;         /* by stack */
  GPtrArray *functions; /* each CapsymFunction that has a hit */
  GHashTable *texts;    /* from the capture */
  GHashTable *shown;    /* the CapsymSourceText, or NULL, of each path that was asked for */
  GPtrArray *own_texts; /* from `source_dirs` */
  GPtrArray *rows;
  GPtrArray *warnings;
} CapsymAnnotator;

/* Adds @hit to @weight. A stack counts once in a total. */
void capsym_annotator_count (const CapsymAnnotator *self, CapsymGroupWeight *weight,
                             const CapsymHit *hit, gboolean is_self);

/* @line, @text and @weight may be NULL. */
CapsymAnnotationRow *capsym_annotator_add_row (CapsymAnnotator *self, const char *name,
                                               const CapsymLine *line, const char *text,
                                               const CapsymGroupWeight *weight);

/* Adds a warning, unless it has that one. */
void capsym_annotator_warn (CapsymAnnotator *self, const char *format, ...) G_GNUC_PRINTF (2, 3);

/* Reads the functions' source excerpts into `texts`. */
void capsym_annotator_read_texts (CapsymAnnotator *self);

/* NULL if neither the capture nor the source folders have @path, which may be NULL. */
const CapsymSourceText *capsym_annotator_find_text (CapsymAnnotator *self, const char *path);

void capsym_annotator_list_source (CapsymAnnotator *self);
void capsym_annotator_list_instructions (CapsymAnnotator *self);
