/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The distinct addresses in a capture's stacks. Finding them is the only step of bundling whose
 * cost grows with the number of samples. */
#pragma once

#include "capture/capsym-capture-private.h"
#include "resolve/capsym-region-locator-private.h"
#include "resolve/capsym-stack-store-private.h"

/* An address of one pid in one region. An address where code was replaced has several. */
typedef struct
{
  guint64 address;
  CapsymRegion *region;           /* of the address to look up */
  const CapsymFunction *function; /* set once resolved */
  guint32 count;
  gboolean is_return;
} CapsymSampledAddress;

typedef struct
{
  gint32 pid;
  guint n_addresses;
  CapsymSampledAddress *addresses; /* by address, in an order that does not depend on the threads */
} CapsymPidAddresses;

static inline CapsymAddress
capsym_sampled_address_get_address (const CapsymSampledAddress *sampled)
{
  return (CapsymAddress){ sampled->address, sampled->region->context, sampled->is_return };
}

/* The stacks at the start of a capture, or all of them, taken while it was being opened. That saves
 * reading them a second time. */
typedef struct
{
  CapsymStackSink sink; /* for capsym_capture_index_frames() */
  CapsymStackStore *store;
  guint64 end_offset;
} CapsymEarlyStacks;

void capsym_early_stacks_init (CapsymEarlyStacks *self, const CapsymCapture *capture);
void capsym_early_stacks_clear (CapsymEarlyStacks *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CapsymEarlyStacks, capsym_early_stacks_clear)

/* Returns an array of CapsymPidAddresses by unsigned pid, or NULL on error. Empties @early, which
 * may be NULL. */
GArray *capsym_sampled_addresses_scan (CapsymCapture *capture, CapsymEarlyStacks *early,
                                       CapsymRegionLocator *region_locator,
                                       CapsymRange kernel_range, guint n_threads,
                                       CapsymProgress *progress, GError **error);
