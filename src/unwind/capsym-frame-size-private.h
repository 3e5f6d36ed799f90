/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* How far an x86-64 function has moved the stack pointer below its frame pointer. That comes from
 * following its instructions from its start, along every path. */
#pragma once

#include "capture/capsym-stack-private.h"
#include "unwind/capsym-code-private.h"

#define CAPSYM_FRAME_SIZE_UNBOUNDED G_MAXUINT32

/* In bytes. They differ after alloca(), and where the function has aligned the stack. */
typedef struct
{
  guint32 least;
  guint32 most;
} CapsymFrameSize;

/* The size when the instruction at @file_offset begins, or for a return address when its call does.
 * @part is the code around it: @function itself, or a part that the compiler has moved out of it.
 * Both are file offsets. FALSE if no path leads there with a frame pointer. */
gboolean capsym_frame_size_measure (CapsymCode *code, CapsymRange function, CapsymRange part,
                                    guint64 file_offset, gboolean is_return, CapsymFrameSize *size);
