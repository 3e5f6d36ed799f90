/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Decides whether a filter takes a sample, and cuts it to the time and the stack frames that a
 * profile with that filter would count. */
#pragma once

#include "capture/capsym-sample-private.h"
#include "profile/capsym-filter-private.h"
#include "symbols/capsym-symbolizer-private.h"

typedef struct
{
  CapsymSample sample;
  const CapsymProcess *process;
  const char *process_name; /* these two are borrowed from `process`, or NULL */
  const char *thread_name;
} CapsymKeptSample;

typedef struct _CapsymSampleTrimmer CapsymSampleTrimmer;

/* Borrows both. */
CapsymSampleTrimmer *capsym_sample_trimmer_new (CapsymSymbolizer *symbolizer,
                                                const CapsymFilter *filter);
void capsym_sample_trimmer_free (CapsymSampleTrimmer *self);

/* The addresses of @kept last until the next call, and no longer than those of @original. */
gboolean capsym_sample_trimmer_take (CapsymSampleTrimmer *self, const CapsymSample *original,
                                     CapsymKeptSample *kept);
