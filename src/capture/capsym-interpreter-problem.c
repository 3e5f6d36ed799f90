/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "capture/capsym-interpreter-problem-private.h"

#include "base/capsym-text-private.h"

#define SKEW_KEYWORD "skewed"

static const char *const keywords[CAPSYM_N_INTERPRETER_PROBLEMS] = {
  [CAPSYM_INTERPRETER_UNKNOWN_VERSION] = "unknown-version",
  [CAPSYM_INTERPRETER_REFUSED] = "refused",
  [CAPSYM_INTERPRETER_MISSED] = "missed",
};

/* @path may be NULL. */
static void
write_note (const char *keyword, const char *path, CapsymWriter *writer)
{
  GString *note = capsym_note_new ();

  capsym_note_add_string (note, "problem", keyword);
  capsym_note_add_string (note, "path", path);
  capsym_note_write (note, writer, CAPSYM_NOTE_INTERPRETER, capsym_now (), -1);
}

void
capsym_interpreter_problem_write (CapsymInterpreterProblem problem, const char *path,
                                  CapsymWriter *writer)
{
  write_note (keywords[problem], path, writer);
}

char *
capsym_interpreter_problem_dup_warning (CapsymInterpreterProblem problem, const char *path)
{
  g_autofree char *shown = capsym_text_dup_printable (path);
  if (problem == CAPSYM_INTERPRETER_UNKNOWN_VERSION)
    return g_strdup_printf (
        _ ("The Python functions that %s ran are not shown, because the recorder did not support "
           "that version of Python; this capsym supports 64-bit Python 3.11 to 3.15"),
        shown);
  if (problem == CAPSYM_INTERPRETER_REFUSED)
    return g_strdup_printf (
        _ ("The Python functions that %s ran are not shown, because the recorder was not allowed "
           "to read the process’s memory; record as root, or let capsym start the program"),
        shown);
  return g_strdup_printf (
      _ ("Over a tenth of the samples of %s lack Python functions, because capsym could not read "
         "the interpreter’s stack in time; record with fewer other programs running"),
      shown);
}

void
capsym_interpreter_skew_write (CapsymWriter *writer)
{
  write_note (SKEW_KEYWORD, NULL, writer);
}

char *
capsym_interpreter_skew_dup_warning (void)
{
  return g_strdup (
      _ ("Threads that run in short bursts may have too few samples, because capsym read Python’s "
         "functions on busy CPUs; to avoid that, record with --no-runtimes"));
}

gboolean
capsym_interpreter_note_is_skew (const CapsymFrame *frame)
{
  g_autofree char *keyword = capsym_note_is (frame, CAPSYM_NOTE_INTERPRETER)
                                 ? capsym_note_dup_string (frame, "problem")
                                 : NULL;

  return g_strcmp0 (keyword, SKEW_KEYWORD) == 0;
}

char *
capsym_interpreter_note_dup_warning (const CapsymFrame *frame)
{
  if (!capsym_note_is (frame, CAPSYM_NOTE_INTERPRETER))
    return NULL;

  g_autofree char *keyword = capsym_note_dup_string (frame, "problem"),
                  *path = capsym_note_dup_string (frame, "path");

  if (g_strcmp0 (keyword, SKEW_KEYWORD) == 0)
    return capsym_interpreter_skew_dup_warning ();
  for (CapsymInterpreterProblem problem = 0;
       problem < CAPSYM_N_INTERPRETER_PROBLEMS && path != NULL; problem++)
    if (g_strcmp0 (keyword, keywords[problem]) == 0)
      return capsym_interpreter_problem_dup_warning (problem, path);
  return NULL;
}
