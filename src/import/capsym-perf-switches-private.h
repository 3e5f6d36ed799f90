/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What a file of `perf record --switch-events` says about the states of its threads. */
#pragma once

#include "import/capsym-perf-scan-private.h"
#include "perf/capsym-thread-states-private.h"

/* Gives the file's events their roles, and adds the events of the three states to @writer. Returns
 * NULL if the file has no switch records. Says what to record where only a half is there. */
CapsymThreadStates *capsym_perf_switches_start (const CapsymPerfScan *scan, CapsymWriter *writer,
                                                CapsymProgress *progress);
