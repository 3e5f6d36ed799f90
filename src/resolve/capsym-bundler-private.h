/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The one path from a capture's frames to its embedded symbols. */
#pragma once

#include "base/capsym-progress-private.h"
#include "capture/capsym-capture.h"
#include "capture/capsym-writer.h"
#include "files/capsym-file-store-private.h"
#include "files/capsym-symbol-options-private.h"
#include "resolve/capsym-name-cache-private.h"
#include "resolve/capsym-sampled-addresses-private.h"
#include "resolve/kernel/capsym-kernel-inputs-private.h"
#include "symbols/capsym-symbol-index-private.h"

/* All of it is borrowed. */
typedef struct
{
  CapsymCapture *capture;
  CapsymWriter *writer;
  const CapsymSymbolOptions *options;
  CapsymKernelInputs *kernel_inputs;
  CapsymProgress *progress;
  gboolean is_live;                 /* the capture was recorded here just now */
  CapsymFileStore *store;           /* finished or frozen, or NULL */
  const GArray *live_kernel_states; /* or NULL */
  CapsymNameCache *name_cache;      /* or NULL */
  CapsymEarlyStacks *early_stacks;  /* or NULL */
} CapsymBundleRequest;

typedef struct
{
  guint64 n_samples; /* of the first event */
  guint64 n_other_samples;
  guint64 n_frames;
  guint64 n_named_frames;
  char *neediest_module; /* printable; the one with most unnamed stack frames, or
                          * NULL */
  char *neediest_reason;
  gboolean has_dropped_symbols; /* the capture had symbols that could not be read */
} CapsymBundleSummary;

void capsym_bundle_summary_clear (CapsymBundleSummary *self);

/* In one line, for the user. */
char *capsym_bundle_summary_dup_text (const CapsymBundleSummary *summary);

/* Adds `__symbols__` and `__symbols_detail__` for the capture to the writer. */
gboolean capsym_bundle_symbols (const CapsymBundleRequest *request, CapsymBundleSummary *summary,
                                GError **error);

/* As capsym_bundle_symbols(), but takes all names from @known, a finished index that has an offset
 * range for every sampled address. */
gboolean capsym_bundle_known_symbols (const CapsymBundleRequest *request,
                                      const CapsymSymbolIndex *known, CapsymBundleSummary *summary,
                                      GError **error);

/* Adds only a kallsyms of the sampled kernel functions, which a later bundling could not get. */
gboolean capsym_bundle_kernel_only (const CapsymBundleRequest *request, GError **error);
