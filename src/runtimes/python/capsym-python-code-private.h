/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The code objects of one Python process: from a frame's code and instruction to its line. */
#pragma once

#include "base/capsym-cursor-private.h"
#include "runtimes/capsym-interpreter-private.h"
#include "runtimes/python/capsym-python-layout-private.h"

typedef struct _CapsymPythonCodes CapsymPythonCodes;

/* Borrows @layout. */
CapsymPythonCodes *capsym_python_codes_new (const CapsymPythonLayout *layout);
void capsym_python_codes_free (CapsymPythonCodes *self);

/* Sets @line_address to the jitmap address of that line, or to 0 for code that is the interpreter's
 * own. FALSE if there is no code object at @code_address. */
gboolean capsym_python_codes_find_line (CapsymPythonCodes *self, const CapsymScriptReader *reader,
                                        guint64 code_address, guint64 instruction_address,
                                        guint64 *line_address);

/* The line of instruction number @index by a code object's `co_linetable`, or 0 if it has none. */
guint32 capsym_python_find_line (CapsymCursor table, guint32 first_line, guint64 index);
