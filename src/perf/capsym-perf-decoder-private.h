/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Turns perf_event records, in time order, into a capture's frames. The live rings and perf.data
 * files both feed it. For one thread at a time. */
#pragma once

#include "capture/capsym-writer.h"
#include "files/capsym-file-store-private.h"
#include "perf/capsym-thread-states-private.h"
#include "process/capsym-live-processes-private.h"
#include "resolve/kernel/capsym-kernel-watch-private.h"
#include "unwind/capsym-unwinder-private.h"

typedef struct _CapsymPerfDecoder CapsymPerfDecoder;

/* All of it is borrowed. */
typedef struct
{
  CapsymWriter *writer;
  CapsymLiveProcesses *maps;

  /* Only while recording; else NULL or 0. */
  CapsymFileStore *store;
  CapsymKernelWatch *kernel_watch;
  gint32 command_pid;
  const char *command_line;

  CapsymUnwinder *unwinder;
  gboolean joins;                    /* infers the outer part of a cut stack from earlier stacks */
  guint max_chain_depth;             /* kernel.perf_event_max_stack, or 0 for its default */
  CapsymThreadStates *thread_states; /* NULL without switch records */
  gboolean keeps_data; /* the addresses that samples touched, and the maps that are no code */
} CapsymPerfDecoderOptions;

typedef struct
{
  /* Samples, by how their stacks end. */
  guint64 n_whole;
  guint64 n_joined;
  guint64 n_cut;
} CapsymPerfTotals;

CapsymPerfDecoder *capsym_perf_decoder_new (const CapsymPerfDecoderOptions *options);
void capsym_perf_decoder_free (CapsymPerfDecoder *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymPerfDecoder, capsym_perf_decoder_free)

void capsym_perf_decoder_add (CapsymPerfDecoder *self, const CapsymPerfRecord *record);

CapsymPerfTotals capsym_perf_decoder_get_totals (const CapsymPerfDecoder *self);
