/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What the instructions of an x86-64 file tell about its functions: the size of their stack frames,
 * and which calls can lead to them. It remembers its answers, and stays on one thread. */
#pragma once

#include "unwind/capsym-entries-private.h"
#include "unwind/capsym-frame-size-private.h"

typedef struct _CapsymFunctions CapsymFunctions;

/* Borrows all three. */
CapsymFunctions *capsym_functions_new (const CapsymElf *elf, CapsymCode *code,
                                       CapsymEntries *entries);
void capsym_functions_free (CapsymFunctions *self);

/* An address in a function that keeps a frame pointer. */
typedef struct
{
  CapsymRange function; /* file offsets; for a `.cold` part, the function that it belongs to */
  CapsymFrameSize size;
} CapsymFrameLayout;

/* FALSE if the function is unknown, or has no frame pointer at that address. @is_described says
 * that call frame information covers it. */
gboolean capsym_functions_get_layout (CapsymFunctions *self, guint64 file_offset,
                                      gboolean is_return, gboolean is_described,
                                      CapsymFrameLayout *layout);

/* Whether @function is reached only by calls that name it. */
gboolean capsym_functions_is_only_called (CapsymFunctions *self, CapsymRange function);

typedef enum
{
  CAPSYM_CALLEE_OTHER,
  CAPSYM_CALLEE_POSSIBLE, /* through a pointer, or by way of tail calls */
  CAPSYM_CALLEE_NAMED,
} CapsymCallee;

/* How the call before @return_offset relates to the function around @file_offset, which is 0 for
 * one in another file. */
CapsymCallee capsym_functions_judge_call (CapsymFunctions *self, guint64 return_offset,
                                          guint64 file_offset);
