/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What a reader must be told before trusting a capture's figures. */
#pragma once

#include "capture/capsym-capture-private.h"

/* An array of lines for a user who looks at the event @shown. */
GPtrArray *capsym_capture_list_warnings (CapsymCapture *self, const CapsymEvent *shown);

/* These are NULL where there is nothing to say. A recorder says them in the same words. */
char *capsym_dup_lost_warning (guint64 n_lost);
char *capsym_dup_throttled_warning (guint64 n_throttles);
char *capsym_event_dup_unsampled_warning (const CapsymEvent *self);

/* As capsym_stack_ends_dup_warning() for @ends of @event, which it names if there are others. */
char *capsym_capture_dup_cut_warning (const CapsymCapture *self, const CapsymEvent *event,
                                      const CapsymStackEnds *ends);
