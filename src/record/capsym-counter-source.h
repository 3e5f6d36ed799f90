/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "record/capsym-source.h"

G_BEGIN_DECLS

#define CAPSYM_TYPE_COUNTER_SOURCE (capsym_counter_source_get_type ())

/**
 * CapsymCounterKind:
 * @CAPSYM_COUNTER_CPU: how busy each processor is, and its frequency where the machine tells it
 * @CAPSYM_COUNTER_MEMORY: the used, available and total bytes of memory
 * @CAPSYM_COUNTER_DISK: the reads and writes that each disk has completed since the last value
 * @CAPSYM_COUNTER_NETWORK: the bytes that each interface has received and sent
 *
 * Since: 0.1
 */
typedef enum
{
  CAPSYM_COUNTER_CPU,
  CAPSYM_COUNTER_MEMORY,
  CAPSYM_COUNTER_DISK,
  CAPSYM_COUNTER_NETWORK,
} CapsymCounterKind;

/**
 * CapsymCounterSource:
 *
 * Records one kind of the whole machine's counters several times a second, under the names that
 * Sysprof draws. It needs no privileges, and records nothing where `/proc` does not tell.
 *
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
G_DECLARE_FINAL_TYPE (CapsymCounterSource, capsym_counter_source, CAPSYM, COUNTER_SOURCE, GObject)

/**
 * capsym_counter_source_new:
 * @kind: which counters
 *
 * Returns: (transfer full): a new source
 * Since: 0.1
 */
CAPSYM_AVAILABLE_IN_0_1
CapsymCounterSource *capsym_counter_source_new (CapsymCounterKind kind);

G_END_DECLS
