/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finds what is heavy and what is unusual in stretches of time. */
#pragma once

#include "profile/capsym-shares-private.h"
#include "profile/capsym-slice.h"

typedef struct
{
  gint64 from; /* on the capture's clock */
  gint64 to;
  guint64 weight;
  double count;               /* the equal samples that would tell as much */
  CapsymGroupWeight heaviest; /* the groups are functions; these weigh 0 if there is none */
  CapsymGroupWeight unusual;
  CapsymRemark remark;
  double excess; /* the weight by which it stands apart */
} CapsymSliceFacts;

/* Fills `weight`, `count`, `heaviest` and `unusual` in @slices, which follow each other without
 * gaps and cover all samples. @stacks has its samples in the order of time. */
void capsym_slices_measure (GArray *slices, const CapsymStacks *stacks);

/* capsym-slice-cutter.c: the CapsymSliceFacts for capsym_profile_list_slices(). */
GArray *capsym_slices_cut (const CapsymStacks *stacks, const CapsymCapture *capture,
                           const CapsymFilter *filter, gint64 length_ns, GError **error);
