/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Keeps stacks until their addresses are counted, which saves most of that work in two ways.
 *
 * Stacks repeat, and their outer parts even more. So the callers are cut into chunks from the outer
 * end, and each distinct chunk is kept once, with a count. And the addresses are then counted one
 * pid at a time, whose table stays in the processor's cache. One thread fills a store. */
#pragma once

#include "capture/capsym-address-cache-private.h"

typedef struct _CapsymStackStore CapsymStackStore;

/* @n_bytes is about how much of a capture is to come. */
CapsymStackStore *capsym_stack_store_new (guint64 n_bytes);
void capsym_stack_store_free (CapsymStackStore *self);

/* Whether it can take another batch of samples. */
gboolean capsym_stack_store_has_room (const CapsymStackStore *self);

/* Data addresses are left to the caller. */
void capsym_stack_store_add (CapsymStackStore *self, const CapsymSample *samples, guint n_samples);

/* Counts the addresses of @pid into @cache, and lets go of them. Threads may do this for different
 * pids at once. Returns FALSE if a chunk was seen both before and after its code was replaced: the
 * counts of @pid are then of no use. */
gboolean capsym_stack_store_count (const CapsymStackStore *self, gint32 pid,
                                   CapsymAddressCache *cache);

/* Any sampled address of the kernel, or zeros. */
CapsymTimedAddress capsym_stack_store_get_kernel_leaf (const CapsymStackStore *self);

/* A number that grows with the work of counting @pid. */
guint capsym_stack_store_measure (const CapsymStackStore *self, gint32 pid);

/* Counts every pid, and empties the store. Adds to the set @mixed_pids those that gave FALSE. */
void capsym_stack_store_flush (CapsymStackStore *self, CapsymAddressCache *cache,
                               GHashTable *mixed_pids);
