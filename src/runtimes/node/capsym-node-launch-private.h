/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Gives Node.js the options that make V8 name its code. */
#pragma once

#include "runtimes/capsym-launch-private.h"

/* The jitdump has exact times and lines. But V8 buffers it, so that its end is lost when a signal
 * ends the process; the perf map is written line by line. The underscores tell these options from
 * the user's. */
#define CAPSYM_NODE_OPTIONS "--perf_basic_prof --interpreted_frames_native_stack --perf_prof"

/* For a working folder that cannot be written to. NODE_OPTIONS may not have the last two. */
#define CAPSYM_NODE_ARGUMENTS                                                                      \
  "--perf_basic_prof --interpreted_frames_native_stack --logfile=+ --no_logfile_per_isolate"

void capsym_node_prepare_launch (CapsymLaunch *launch);

/* Whether a word of @options starts with @option. V8 takes `_` for `-`, and one dash for two;
 * @option has neither at its start. A negated option counts too. */
gboolean capsym_node_options_have (const char *options, const char *option);
