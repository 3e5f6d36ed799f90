/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The worker's side of CapsymCallFrames. Each request starts with a number that stands for a file.
 */
#pragma once

#include "base/worker/capsym-task-private.h"
#include "unwind/capsym-rules-private.h"

/* Far more than any compiler writes for one register. */
#define CAPSYM_MAX_RULE_OPS 64

/* The rules of the addresses from `start` up to `end`, as expressions. */
typedef struct
{
  guint64 start;
  guint64 end;
  guint32 kind;
  guint32 return_register;
  guint8 n_cfa_ops;
  guint8 n_ops[CAPSYM_MAX_REGISTERS];
  Dwarf_Op ops[];
} CapsymCallFrameRow;

/* Also takes the file, the number of registers, and whether to use `.debug_frame`. */
extern const CapsymTask capsym_call_frames_open_task;

/* Also takes an address, and replies with the bytes of a CapsymCallFrameRow. */
extern const CapsymTask capsym_call_frames_find_task;

extern const CapsymTask capsym_call_frames_extents_task;
extern const CapsymTask capsym_call_frames_close_task;
