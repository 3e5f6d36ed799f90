/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What went wrong in reading an interpreter's functions, as `capsym.interpreter` notes say. */
#pragma once

#include "capture/capsym-note-private.h"

typedef enum
{
  CAPSYM_INTERPRETER_UNKNOWN_VERSION,
  CAPSYM_INTERPRETER_REFUSED, /* its memory may not be read */
  CAPSYM_INTERPRETER_MISSED,  /* in many samples it was not read in time */
  CAPSYM_N_INTERPRETER_PROBLEMS
} CapsymInterpreterProblem;

/* @path is the interpreter's file. */
void capsym_interpreter_problem_write (CapsymInterpreterProblem problem, const char *path,
                                       CapsymWriter *writer);

char *capsym_interpreter_problem_dup_warning (CapsymInterpreterProblem problem, const char *path);

/* Reading interpreters skewed the counts of all threads, so this note names no file. */
void capsym_interpreter_skew_write (CapsymWriter *writer);
char *capsym_interpreter_skew_dup_warning (void);
gboolean capsym_interpreter_note_is_skew (const CapsymFrame *frame);

/* The warning for such a note, or NULL for any other frame. */
char *capsym_interpreter_note_dup_warning (const CapsymFrame *frame);
