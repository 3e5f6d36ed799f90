/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Where a 64-bit CPython keeps what is needed to read a thread's stack. */
#pragma once

#include "base/capsym-private.h"

/* No offset is larger, so a structure can be read whole. */
#define CAPSYM_PYTHON_MAX_FRAME_SIZE 128
#define CAPSYM_PYTHON_MAX_CODE_SIZE 320

/* Offsets in bytes, by structure. */
typedef enum
{
  CAPSYM_PY_RUNTIME_INTERPRETERS,
  CAPSYM_PY_INTERPRETER_NEXT,
  CAPSYM_PY_INTERPRETER_THREADS,
  CAPSYM_PY_THREAD_NEXT,
  CAPSYM_PY_THREAD_FRAME, /* before 3.13 it leads to a _PyCFrame, which leads to the frame */
  CAPSYM_PY_THREAD_ID,
  CAPSYM_PY_FRAME_PREVIOUS,
  CAPSYM_PY_FRAME_CODE,
  CAPSYM_PY_FRAME_INSTRUCTION,
  CAPSYM_PY_FRAME_OWNER, /* `is_entry` in 3.11 */
  CAPSYM_PY_CODE_FILE,
  CAPSYM_PY_CODE_NAME,
  CAPSYM_PY_CODE_LINES,
  CAPSYM_PY_CODE_FIRST_LINE,
  CAPSYM_PY_CODE_INSTRUCTIONS,
  CAPSYM_PY_OBJECT_TYPE,
  CAPSYM_PY_OBJECT_SIZE,
  CAPSYM_PY_BYTES_DATA,
  CAPSYM_PY_STRING_STATE,
  CAPSYM_PY_STRING_LENGTH,
  CAPSYM_PY_STRING_DATA, /* of an ASCII string */
  CAPSYM_PY_N_FIELDS
} CapsymPythonField;

typedef struct
{
  guint minor; /* of Python 3 */
  gboolean is_free_threaded;
  guint32 of[CAPSYM_PY_N_FIELDS];
} CapsymPythonLayout;

/* @version is `Py_Version`, and @runtime the start of `_PyRuntime`, where 3.13 and later publish
 * their offsets. FALSE if the version is not known or the offsets make no sense. */
gboolean capsym_python_layout_init (CapsymPythonLayout *self, guint64 version, GBytes *runtime);
