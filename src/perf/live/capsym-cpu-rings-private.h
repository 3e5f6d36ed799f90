/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The rings of each processor, which all of a recording's events on it write to. They are mapped
 * before those events are opened, since their size decides how much stack a sample can carry. */
#pragma once

#include "perf/live/capsym-ring-private.h"

typedef enum
{
  /* Stack copies that accompany the samples of an occurrence, and the stacks of waits. Here a loss
     costs only callers. */
  CAPSYM_RING_COPIES,
  CAPSYM_RING_SAMPLES,

  /* Maps, forks and names. It wakes its reader at once, so that a mapped file can be held before it
   * is deleted. */
  CAPSYM_RING_TRACKING,
  CAPSYM_N_RING_KINDS,
} CapsymRingKind;

typedef struct
{
  CapsymRing *by_kind[CAPSYM_N_RING_KINDS]; /* all NULL until the processor has been online */
} CapsymCpuRings;

typedef struct
{
  gsize sample_size;
  gboolean is_exact; /* the user asked for this size, so a smaller one will not do */
  gboolean has_copies;
} CapsymRingRequest;

/* Maps rings of one size for each processor in @cpus that is in @rings and has none yet. They are
 * as large as the limits on memory allow. */
gboolean capsym_cpu_rings_map (GArray *rings, const GArray *cpus, const CapsymRingRequest *request,
                               GError **error);

/* An array of CapsymCpuRings, for every processor that the machine could have. */
GArray *capsym_cpu_rings_new (void);

/* The size of the smallest ring of @kind, or 0 if there is none. */
gsize capsym_cpu_rings_get_size (const GArray *rings, CapsymRingKind kind);

guint capsym_cpu_rings_count (const GArray *rings);
