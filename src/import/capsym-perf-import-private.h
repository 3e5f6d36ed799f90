/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* From a perf.data file to a capture's frames. The file is read twice, since its build ids and each
 * event's number of samples are known only at its end. */
#pragma once

#include "base/capsym-progress-private.h"
#include "capture/capsym-writer.h"
#include "files/capsym-file-private.h"
#include "files/capsym-symbol-options-private.h"
#include "resolve/kernel/capsym-kernel-inputs-private.h"

/* All of it is borrowed. */
typedef struct
{
  const CapsymFile *file;
  const char *event; /* the one to put first, or NULL for the most sampled */
  const CapsymSymbolOptions *options;
  CapsymProgress *progress;
  gboolean joins; /* as in CapsymPerfDecoderOptions */
  CapsymKernelInputs
      *kernel_inputs; /* to read ahead, once the file shows that it needs them; or NULL */
} CapsymImportRequest;

/* Opens @path, or spools standard input or another pipe to a temporary file. For a folder, opens
 * the file in it that has the header. */
CapsymFile *capsym_perf_open (const char *path, GCancellable *cancellable, GError **error);

/* Starts a capture in @fd, which is called @name, and writes the frames. */
CapsymWriter *capsym_perf_import (const CapsymImportRequest *import, int fd, const char *name,
                                  GError **error);
