/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "capture/capsym-map.h"

G_BEGIN_DECLS

#define CAPSYM_TYPE_THREAD_INFO (capsym_thread_info_get_type ())

/**
 * CapsymThreadInfo:
 *
 * A thread under one of its names. It never changes.
 *
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
G_DECLARE_FINAL_TYPE (CapsymThreadInfo, capsym_thread_info, CAPSYM, THREAD_INFO, GObject)

/**
 * capsym_thread_info_get_tid:
 * @self: a thread
 *
 * Returns: its id
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
gint32 capsym_thread_info_get_tid (CapsymThreadInfo *self);

/**
 * capsym_thread_info_get_name:
 * @self: a thread
 *
 * Returns: its name: UTF-8 without control characters
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
const char *capsym_thread_info_get_name (CapsymThreadInfo *self);

/**
 * capsym_thread_info_get_begin_time:
 * @self: a thread
 *
 * Returns: from when it had this name, on the capture's clock, or %G_MININT64 if that is not known
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
gint64 capsym_thread_info_get_begin_time (CapsymThreadInfo *self);

#define CAPSYM_TYPE_PROCESS_INFO (capsym_process_info_get_type ())

/**
 * CapsymProcessInfo:
 *
 * One pid from a fork or an exec up to the next, so a pid that executed a program has two. It
 * never changes.
 *
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
G_DECLARE_FINAL_TYPE (CapsymProcessInfo, capsym_process_info, CAPSYM, PROCESS_INFO, GObject)

/**
 * capsym_process_info_get_pid:
 * @self: a process
 *
 * Returns: its id
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
gint32 capsym_process_info_get_pid (CapsymProcessInfo *self);

/**
 * capsym_process_info_get_parent_pid:
 * @self: a process
 *
 * Returns: the process that forked it, or 0 if that was not recorded
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
gint32 capsym_process_info_get_parent_pid (CapsymProcessInfo *self);

/**
 * capsym_process_info_get_name:
 * @self: a process
 *
 * Returns: its last name: UTF-8 without control characters
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
const char *capsym_process_info_get_name (CapsymProcessInfo *self);

/**
 * capsym_process_info_get_command_line:
 * @self: a process
 *
 * Returns: (nullable): its command line if that was recorded, or else at most its name
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
const char *capsym_process_info_get_command_line (CapsymProcessInfo *self);

/**
 * capsym_process_info_get_begin_time:
 * @self: a process
 *
 * Returns: the time of its fork or exec on the capture's clock, or %G_MININT64 if that was not
 *   recorded
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
gint64 capsym_process_info_get_begin_time (CapsymProcessInfo *self);

/**
 * capsym_process_info_list_threads:
 * @self: a process
 *
 * A thread that was renamed is listed once for each name.
 *
 * Returns: (transfer container) (element-type CapsymThreadInfo): its threads, by id and time
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
GPtrArray *capsym_process_info_list_threads (CapsymProcessInfo *self);

/**
 * capsym_process_info_list_maps:
 * @self: a process
 *
 * Returns: (transfer container) (element-type CapsymMap): the executable maps that it made or
 *   inherited, by address and time
 * Since: 0.2
 */
CAPSYM_AVAILABLE_IN_0_2
GPtrArray *capsym_process_info_list_maps (CapsymProcessInfo *self);

G_END_DECLS
