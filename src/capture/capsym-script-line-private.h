/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A line of an interpreted function. A stack has it as a jitmap address, whose frame has the name
 * for stock readers and the rest after its one entry. */
#pragma once

#include "capture/capsym-frame-private.h"
#include "capture/capsym-writer.h"

typedef struct
{
  const char *name;
  const char *file;
  guint32 line; /* these two are 0 where they are not known */
  guint32 start_line;
} CapsymScriptLine;

/* Returns its jitmap address. */
guint64 capsym_writer_add_script_line (CapsymWriter *self, const CapsymScriptLine *line);

/* Sets all but the name from @tail, the bytes after a jitmap frame's only entry, if they are there.
 */
void capsym_script_line_read_tail (CapsymScriptLine *self, CapsymCursor tail);
