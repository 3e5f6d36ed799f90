/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* An interpreter runs functions that are not machine code. So their stack frames are not on the
 * native stack, and are read from its memory. One thread at a time uses it. */
#pragma once

#include "capture/capsym-script-line-private.h"
#include "runtimes/capsym-remote-memory-private.h"

/* Deeper stacks lose their outer frames, to leave room for the native ones. */
#define CAPSYM_MAX_SCRIPT_FRAMES 900

/* A stack frame of an interpreted function. */
typedef struct
{
  guint64 anchor;  /* an address inside the native stack frame that runs it */
  guint64 address; /* the jitmap address of its line */
} CapsymScriptFrame;

typedef struct
{
  CapsymRemoteMemory *memory;

  /* Returns the jitmap address of @line, or 0 if there are too many. */
  guint64 (*add_line) (const CapsymScriptLine *line, gpointer user_data);
  gpointer user_data;
} CapsymScriptReader;

typedef struct _CapsymInterpreter CapsymInterpreter;

/* The first member of each runtime's own type. */
struct _CapsymInterpreter
{
  /* Appends the CapsymScriptFrame of thread @tid to the empty @frames, leaf first. Returns FALSE if
   * what it read makes no sense. */
  gboolean (*read_stack) (CapsymInterpreter *self, gint32 tid, const CapsymScriptReader *reader,
                          GArray *frames);

  /* Returns the interpreter of a child that was forked. Any thread may call it. */
  CapsymInterpreter *(*fork) (const CapsymInterpreter *self, gint32 child_pid);
  void (*free) (CapsymInterpreter *self);
};
