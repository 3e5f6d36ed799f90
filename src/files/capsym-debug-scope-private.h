/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What a search for one module's debug files goes by. All of it is borrowed. */
#pragma once

#include "base/capsym-progress-private.h"
#include "files/capsym-file-locator-private.h"

typedef struct
{
  const CapsymSymbolOptions *options;
  CapsymProgress *progress; /* for downloads */
  CapsymDebugIndex *index;
  const CapsymFileIdentity *identity; /* NULL for a file that no process mapped */
  const char *path;                   /* of the module, as its process saw it */
} CapsymDebugScope;
