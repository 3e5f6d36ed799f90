#pragma once

#include "record/capsym-symbols-source.h"
#include "resolve/capsym-bundler-private.h"

struct _CapsymSymbolsSource
{
  GObject parent_instance;

  CapsymSymbolOptions options;
  gboolean decode;
  gboolean live;
  CapsymWriter *writer;
  CapsymKernelInputs *kernel_inputs; /* read, and not yet used */
  CapsymBundleSummary summary;
  gboolean has_summary;
  gint downloads; /* an atomic CapsymDownloadState */
};

/* Reads the files that the properties name, so that a mistake shows before any long work. */
gboolean capsym_symbols_source_read_inputs (CapsymSymbolsSource *self, GError **error);

/* Reports go to the source's signals. */
CapsymProgress capsym_symbols_source_start_progress (CapsymSymbolsSource *self,
                                                     GCancellable *cancellable);
/* If it has begun to download debug files, makes it finish without the rest of them, and returns
 * TRUE. Any thread may call it. */
gboolean capsym_symbols_source_end_downloads (CapsymSymbolsSource *self);
