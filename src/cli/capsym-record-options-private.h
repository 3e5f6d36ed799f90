/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The command line of `record`. Flags that sysprof-cli has too mean the same. */
#pragma once

#include "cli/capsym-cli-private.h"

typedef struct
{
  char **operands;      /* borrowed */
  char *corrected_line; /* if an operand is a program: the command line with `--` before it */
  GArray *pids;
  CapsymSpawn *command;         /* or NULL */
  CapsymSamplerSource *sampler; /* or NULL */
  guint duration_ms;            /* or 0 */
  guint keep_ms;                /* or 0 */
  guint rotate_ms;              /* or 0 */
  guint max_files;              /* or 0 */
  char *cgroup;                 /* or NULL */
  gboolean children;
  gboolean all;
  gboolean force;
  gboolean no_decode;
  gboolean no_runtimes;
  gboolean no_marks;
  gboolean skips_counter[CAPSYM_COUNTER_NETWORK + 1];
  gboolean use_trace_fd;
  gboolean gtk;
  gboolean gjs;
  gboolean merge;
  gboolean version;
} CapsymRecordOptions;

/* Also sets up @symbols. Prints the mistake if there is one. */
gboolean capsym_record_options_parse (CapsymRecordOptions *self, CapsymSymbolsSource *symbols,
                                      int argc, char **argv);
void capsym_record_options_clear (CapsymRecordOptions *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CapsymRecordOptions, capsym_record_options_clear)
