/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The options that choose stacks, which `report` and `export` share. */
#pragma once

#include "cli/capsym-cli-private.h"

typedef struct
{
  CapsymFilter *filter; /* without an event */
  GPtrArray *events;    /* the names that --event gave */

  char *mark;
  guint64 n_slowest;
  gboolean has_focus;
} CapsymFilterOptions;

void capsym_filter_options_clear (CapsymFilterOptions *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CapsymFilterOptions, capsym_filter_options_clear)

/* For a command that takes @parameters, @own_entries and the filters. Parsing fills @self. */
GOptionContext *capsym_filter_options_new_context (CapsymFilterOptions *self,
                                                   const char *parameters, const char *summary,
                                                   const GOptionEntry *own_entries);

/* Returns a CapsymProfile for each event that was asked for, or one for the default event. Prints
 * the capture's warnings, and what is counted unless that is plain samples of processor time. NULL
 * after a failure. */
GPtrArray *capsym_filter_options_open (const CapsymFilterOptions *self, const char *path,
                                       gboolean shows_all_events);

/* Says why @profile has nothing to show. */
void capsym_cli_explain_empty (CapsymProfile *profile, const char *path);

/* An empty @text leaves @ns as it is. */
gboolean capsym_parse_seconds (const char *text, gint64 *ns);
