/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A hwpmc log says where a file's code starts, but neither its size nor its place in the file.
 * Those come from the files under the sysroot. */
#pragma once

#include "base/capsym-progress-private.h"
#include "capture/capsym-writer.h"

typedef struct _CapsymHwpmcMaps CapsymHwpmcMaps;

/* Borrows all. @sysroot may be NULL. */
CapsymHwpmcMaps *capsym_hwpmc_maps_new (CapsymWriter *writer, const char *sysroot);
void capsym_hwpmc_maps_free (CapsymHwpmcMaps *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymHwpmcMaps, capsym_hwpmc_maps_free)

void capsym_hwpmc_maps_add (CapsymHwpmcMaps *self, gint64 time, gint32 pid, guint64 start,
                            const char *path);

/* FreeBSD 14 logs how far the program and its loader were moved. */
void capsym_hwpmc_maps_add_program (CapsymHwpmcMaps *self, gint64 time, gint32 pid,
                                    const char *path, guint64 bias, guint64 loader_bias);

/* FreeBSD 13 logs only the first instruction, which is the loader's if there is one. */
void capsym_hwpmc_maps_add_program_by_entry (CapsymHwpmcMaps *self, gint64 time, gint32 pid,
                                             const char *path, guint64 entry);

void capsym_hwpmc_maps_warn (const CapsymHwpmcMaps *self, CapsymProgress *progress);
