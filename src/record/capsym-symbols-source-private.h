/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "record/capsym-session-member-private.h"
#include "record/capsym-symbols-source.h"
#include "resolve/capsym-bundler-private.h"

struct _CapsymSymbolsSource
{
  GObject parent_instance;

  CapsymSymbolOptions options;
  gboolean joins;
  gboolean decode;
  gboolean live;
  CapsymSessionLink link;
  CapsymKernelInputs *kernel_inputs; /* read, and not yet used */
  CapsymEarlyStacks *early_stacks;   /* of the capture that is being bundled, or NULL */
  CapsymBundleSummary summary;
  gboolean has_summary;
  gint downloads; /* an atomic CapsymDownloadState */
};

/* Reads the files that the properties name, so that a mistake shows before any long work. */
gboolean capsym_symbols_source_read_inputs (CapsymSymbolsSource *self, GError **error);

/* A CapsymProgress that emits the source's `progress` and `warning` signals. */
CapsymProgress capsym_symbols_source_start_progress (CapsymSymbolsSource *self,
                                                     GCancellable *cancellable);

/* The supplement step, for any writer. With @goes_on, the recording is still running. */
gboolean capsym_symbols_source_embed (CapsymSymbolsSource *self, CapsymCapture *capture,
                                      CapsymWriter *writer, gboolean goes_on,
                                      GCancellable *cancellable, GError **error);

/* If the source is downloading debug files, makes it skip the remaining ones and returns
 * TRUE. Any thread may call it. */
gboolean capsym_symbols_source_end_downloads (CapsymSymbolsSource *self);
