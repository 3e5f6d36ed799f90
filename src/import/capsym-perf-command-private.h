/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Tells the command that `perf record` launched from perf's own options. */
#pragma once

#include "base/capsym-private.h"

/* @argv is perf's whole command line. Returns the command and its arguments, joined by spaces, or
 * NULL if there is none or if it is not certain where it starts. */
char *capsym_perf_dup_launched_command (const char *const *argv);
