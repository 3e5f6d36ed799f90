/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "capture/capsym-event.h"

G_BEGIN_DECLS

#define CAPSYM_TYPE_SAMPLE (capsym_sample_get_type ())

/**
 * CapsymSample:
 *
 * The call stack of a thread at one moment, and how much of an event it stands for. Sysprof's
 * traces and allocations are samples too. capsym_profile_list_frames() names its addresses.
 *
 * Since: 0.2
 */
typedef struct _CapsymSample CapsymSample;

CAPSYM_AVAILABLE_IN_0_2
GType capsym_sample_get_type (void);

/**
 * capsym_sample_copy:
 * @self: a sample
 *
 * Returns: (transfer full): a copy
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
CapsymSample *capsym_sample_copy (const CapsymSample *self);

/**
 * capsym_sample_free:
 * @self: (transfer full): a sample
 *
 * Frees a sample.
 *
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
void capsym_sample_free (CapsymSample *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymSample, capsym_sample_free)

/**
 * capsym_sample_get_time:
 * @self: a sample
 *
 * Returns: when it was taken, in nanoseconds of the capture's clock; see
 *   capsym_capture_get_begin_time()
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
gint64 capsym_sample_get_time (const CapsymSample *self);

/**
 * capsym_sample_get_data_address:
 * @self: a sample
 *
 * Returns: the address in memory that it touched, or 0 if none was recorded
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
guint64 capsym_sample_get_data_address (const CapsymSample *self);

/**
 * capsym_sample_get_duration:
 * @self: a sample
 *
 * A sample such as a wait lasts from its time on. Its weight may differ from its duration: it is
 * greater if it stands for other waits too, and smaller if it sums up several short ones.
 *
 * Returns: how long it lasted, in nanoseconds, or 0 for an instant
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
guint64 capsym_sample_get_duration (const CapsymSample *self);

/**
 * capsym_sample_get_pid:
 * @self: a sample
 *
 * Returns: its process
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
gint32 capsym_sample_get_pid (const CapsymSample *self);

/**
 * capsym_sample_get_tid:
 * @self: a sample
 *
 * Returns: its thread
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
gint32 capsym_sample_get_tid (const CapsymSample *self);

/**
 * capsym_sample_get_cpu:
 * @self: a sample
 *
 * Returns: its processor, or -1
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
gint32 capsym_sample_get_cpu (const CapsymSample *self);

/**
 * capsym_sample_get_event:
 * @self: a sample
 *
 * Returns: (transfer none): its event
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
CapsymEvent *capsym_sample_get_event (const CapsymSample *self);

/**
 * capsym_sample_get_weight:
 * @self: a sample
 *
 * Returns: how much of its event it stands for, in that event's unit; 0 for a free of memory
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
guint64 capsym_sample_get_weight (const CapsymSample *self);

/**
 * capsym_sample_get_addresses:
 * @self: a sample
 * @n_addresses: (out): the length of the result
 *
 * Returns: (array length=n_addresses) (transfer none): its stack, leaf first, with the kernel's
 *   context markers
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
const guint64 *capsym_sample_get_addresses (const CapsymSample *self, guint *n_addresses);

/**
 * capsym_sample_get_stack_end:
 * @self: a sample
 *
 * Returns: whether its stack reaches its thread's entry
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
CapsymStackEnd capsym_sample_get_stack_end (const CapsymSample *self);

G_END_DECLS
