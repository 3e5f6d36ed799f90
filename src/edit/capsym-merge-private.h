/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Makes one capture of several, with one symbol table that has their names and no others. */
#pragma once

#include "capture/capsym-output-private.h"
#include "resolve/capsym-bundler-private.h"

/* All of it is borrowed. */
typedef struct
{
  const char *const *paths; /* at least one */
  gboolean user_only;
  CapsymProgress *progress;
  CapsymOutput *output; /* or NULL */
} CapsymMergeRequest;

/* @fd is an empty file that messages call @name. If it is that of an output, @name is its path,
 * and the output is published. */
gboolean capsym_merge (const CapsymMergeRequest *request, int fd, const char *name,
                       CapsymBundleSummary *summary, GError **error);
