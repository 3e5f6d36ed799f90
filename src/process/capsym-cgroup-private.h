/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A control group, such as a container's or a systemd unit's, with the groups below it. */
#pragma once

#include "base/capsym-private.h"

typedef struct
{
  char *path; /* of its folder */
  int fd;
} CapsymCgroup;

/* @name is its folder, or its path as /proc/PID/cgroup gives it. */
CapsymCgroup *capsym_cgroup_open (const char *name, GError **error);
void capsym_cgroup_free (CapsymCgroup *self);

/* Returns the gint32 pids of its processes. */
GArray *capsym_cgroup_list_processes (const CapsymCgroup *self);

/* A new group of the same name, as after a service's restart, is another group. */
gboolean capsym_cgroup_is_removed (const CapsymCgroup *self);
