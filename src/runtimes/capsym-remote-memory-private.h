/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Reads another process's memory in small pieces with few system calls. Each reading of a stack
 * starts by fetching, at once, the blocks that the one before used. For one thread at a time. */
#pragma once

#include "base/capsym-private.h"

typedef struct _CapsymRemoteMemory CapsymRemoteMemory;

CapsymRemoteMemory *capsym_remote_memory_new (void);
void capsym_remote_memory_free (CapsymRemoteMemory *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymRemoteMemory, capsym_remote_memory_free)

/* Forgets what was read. From now on reads are of process @pid. */
void capsym_remote_memory_begin (CapsymRemoteMemory *self, gint32 pid);

gboolean capsym_remote_memory_read (CapsymRemoteMemory *self, guint64 address, gpointer buffer,
                                    gsize size);

/* 0 if it cannot be read. */
guint64 capsym_remote_memory_read_u64 (CapsymRemoteMemory *self, guint64 address);

/* Whether a read since the beginning was refused for lack of permission. */
gboolean capsym_remote_memory_was_refused (const CapsymRemoteMemory *self);

/* One read that goes past the blocks. Returns FALSE with errno. */
gboolean capsym_read_process (gint32 pid, guint64 address, gpointer buffer, gsize size);
