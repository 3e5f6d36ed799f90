/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Searches an x86-64 file for what leads to a piece of its code, other than calls. It tries every
 * byte, so it finds too much rather than too little, and takes long. */
#pragma once

#include "capture/capsym-stack-private.h"
#include "files/capsym-elf-private.h"

typedef struct
{
  gboolean is_only_called; /* no long jump leads to its start, and nothing takes its address */
  guint n_jumps;
  guint64 jumps[16]; /* the file offsets of the first long jumps into it */
} CapsymReferences;

/* @code is file offsets. A file that is too large to search has no jumps, and any pointers. */
CapsymReferences capsym_references_find (const CapsymElf *elf, CapsymRange code);
