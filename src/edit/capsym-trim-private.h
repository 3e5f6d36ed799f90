/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Cuts a capture down to what a filter takes. No frame is copied: each is written anew from what
 * the kept samples need, so neither an unknown frame nor stale padding can carry the rest along. */
#pragma once

#include "base/capsym-progress-private.h"
#include "profile/capsym-filter-private.h"

typedef struct
{
  CapsymCapture *capture;
  const CapsymFilter *filter;
  const GPtrArray *events; /* names, besides the filter's */
  gboolean keeps_arguments;
  gboolean keeps_embedded;
  CapsymProgress *progress;
} CapsymTrimRequest;

/* Writes the capture to @fd, which messages call @name. Returns a line about it, or NULL. */
char *capsym_trim (const CapsymTrimRequest *request, int fd, const char *name, GError **error);
