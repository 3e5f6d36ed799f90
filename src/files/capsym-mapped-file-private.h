/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Opens the file that a running process has just mapped, even if its path now leads elsewhere. */
#pragma once

#include "capture/capsym-map.h"
#include "files/capsym-file-private.h"

/* Decides whether @file has the build id of @map. */
typedef gboolean (*CapsymBuildIdCheck) (CapsymFile *file, const CapsymMap *map, gpointer user_data);

/* Tries /proc/PID/map_files, exe, root and fd, then the root of @parent_pid (0 if unknown), then
 * this machine's. A candidate must pass @check if @map has a build id. Otherwise it must have the
 * map's inode and, if it was found by path, not have changed since; on this machine's paths it must
 * be on @device too. Returns NULL if none is the one. */
CapsymFile *capsym_mapped_file_open (const CapsymMap *map, guint64 device, gint32 parent_pid,
                                     CapsymBuildIdCheck check, gpointer user_data);
