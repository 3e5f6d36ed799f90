/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The machine's counters, from /proc and /sys. Sysprof finds them by their English names. */
#pragma once

#include "base/capsym-private.h"
#include "capture/capsym-counter-writer.h"

typedef struct
{
  CapsymCounterWriter *counters;
  GHashTable *totals; /* at the last reading, by name */
} CapsymSystemCounters;

void capsym_system_counters_init (CapsymSystemCounters *self, CapsymWriter *writer);
void capsym_system_counters_clear (CapsymSystemCounters *self);

void capsym_system_counters_read_cpu (CapsymSystemCounters *self);
void capsym_system_counters_read_memory (CapsymSystemCounters *self);
void capsym_system_counters_read_disk (CapsymSystemCounters *self);
void capsym_system_counters_read_network (CapsymSystemCounters *self);
