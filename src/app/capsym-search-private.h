/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finds functions and processes by a regular expression, or by a part of their names. */
#pragma once

#include "app/capsym-work-private.h"

typedef struct _CapsymQuery CapsymQuery;

CapsymQuery *capsym_query_new (const char *text);
void capsym_query_free (CapsymQuery *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymQuery, capsym_query_free)

gboolean capsym_query_matches (const CapsymQuery *self, const char *name);

typedef struct
{
  GHashTable *entries; /* a set of CapsymEntry */
  GArray *nodes;       /* guint: the matches that are not below another, heaviest first */
  guint64 weight;      /* of the stacks with a match, each counted once */
} CapsymMatches;

void capsym_matches_free (gpointer data);

/* Work that gives the CapsymMatches for `text` in the tree of `profile`. */
gpointer capsym_search_tree (const CapsymWorkInput *input, GCancellable *cancellable,
                             GError **error);
