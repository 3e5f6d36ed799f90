/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "cli/capsym-record-hint-private.h"

#include "capture/capsym-replace-guard-private.h"

#define SHELL_SAFE G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "%+,-./:=@_"

gboolean
capsym_record_is_program (const char *word)
{
  g_autofree char *found = strchr (word, '/') == NULL ? g_find_program_in_path (word) : NULL;
  return capsym_path_is_program (word, TRUE) || (found != NULL && !capsym_path_is_capture (word));
}

char *
capsym_record_dup_corrected_line (char *const *arguments, const char *program)
{
  GString *line = g_string_new ("capsym record");

  for (char *const *word = arguments; *word != NULL; word++)
    {
      const gboolean is_safe = **word != '\0' && (*word)[strspn (*word, SHELL_SAFE)] == '\0';
      g_autofree char *quoted = is_safe ? g_strdup (*word) : g_shell_quote (*word);

      g_string_append (line, *word == program ? " -- " : " ");

      /* A bare name is looked for only in PATH. */
      if (*word == program && strchr (program, '/') == NULL
          && capsym_path_is_program (program, TRUE))
        g_string_append (line, "./");
      g_string_append (line, quoted);
    }
  return g_string_free (line, FALSE);
}
