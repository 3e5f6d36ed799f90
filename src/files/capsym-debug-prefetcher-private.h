/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Searches in the background for the debug files of held files, since they may be gone by the end
 * of a recording. */
#pragma once

#include "files/capsym-held-file-private.h"

typedef struct _CapsymDebugPrefetcher CapsymDebugPrefetcher;

/* At most @max_open descriptors wait in its queue. */
CapsymDebugPrefetcher *capsym_debug_prefetcher_new (guint max_open);

/* Completes the searches, and drops the unpacking that has not begun. */
void capsym_debug_prefetcher_free (CapsymDebugPrefetcher *self);

/* Gives @held its debug files, from among the files that process @pid sees. */
void capsym_debug_prefetcher_search (CapsymDebugPrefetcher *self, CapsymHeldFile *held, gint32 pid);

/* Gives @held its debug files from among this machine's files, and unpacks their sections. */
void capsym_debug_prefetcher_unpack (CapsymDebugPrefetcher *self, CapsymHeldFile *held);
