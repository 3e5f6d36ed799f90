/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Performance monitoring units, as sysfs describes them in a folder each. The kernel documents the
 * files in Documentation/ABI/testing/sysfs-bus-event_source-devices-*. */
#pragma once

#include "base/capsym-private.h"

#define CAPSYM_PMU_FOLDER "/sys/bus/event_source/devices"

/* What selects an event in a perf_event_attr, on some of the processors. */
typedef struct
{
  guint32 type;
  guint64 config[3]; /* `config`, `config1` and `config2` */
  GArray *cpus;      /* NULL for all */
} CapsymEventCode;

/* An array of CapsymEventCode that owns their lists of processors. */
GArray *capsym_event_codes_new (void);

/* The names of the PMUs in @folder that have @file, in order. */
GPtrArray *capsym_pmu_list (const char *folder, const char *file);

/* Adds the code of @terms to @codes. They are separated by commas, and each is the name of one of
 * the PMU's events, or `field=number`, or a field that is set to 1. */
gboolean capsym_pmu_add_code (const char *folder, const char *name, const char *terms,
                              GArray *codes, GError **error);
