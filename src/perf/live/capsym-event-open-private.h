/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* perf_event_open(2), and what to tell the user when it is refused. */
#pragma once

#include "perf/capsym-perf-record-private.h"

/* A disabled event in user space, on the capture's clock, with the fields that all records have. */
struct perf_event_attr capsym_event_attr_new (guint32 type, guint64 config);

/* @leader_fd is -1 for an event in no group. Returns a descriptor, or -1 with errno. */
int capsym_event_open (const struct perf_event_attr *attr, gint32 tid, int cpu, int leader_fd);

/* Probes whether the kernel accepts @attr for this thread. Returns FALSE with errno. */
gboolean capsym_event_is_accepted (const struct perf_event_attr *attr);

/* The number in /proc/sys/kernel/@name, or 0. */
gint64 capsym_event_read_setting (const char *name);

/* @pid is -1 for the whole system, and 0 for our own command. Always returns FALSE. */
gboolean capsym_event_explain_refusal (int errno_value, gint32 pid, GError **error);

/* These two are for the threads of a cgroup, whose folder is @cgroup_fd or @path. */
int capsym_event_open_for_cgroup (const struct perf_event_attr *attr, int cgroup_fd, int cpu,
                                  int leader_fd);
gboolean capsym_event_explain_cgroup_refusal (int errno_value, const char *path, GError **error);
