/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "process/capsym-name-history-private.h"

#include "base/capsym-text-private.h"

/* The kernel cuts a thread's name to this many bytes. */
#define COMM_LENGTH 15

static void
clear_name (gpointer data)
{
  g_free (((CapsymTimedName *)data)->text);
}

GArray *
capsym_name_history_new (void)
{
  GArray *history = g_array_new (FALSE, FALSE, sizeof (CapsymTimedName));

  g_array_set_clear_func (history, clear_name);
  return history;
}

void
capsym_name_history_add (GArray *history, gint64 from, const char *name)
{
  const char *before = capsym_name_history_find (history, G_MAXINT64);

  /* A command line may already have given the whole of a name that the kernel cut. */
  if (before != NULL
      && (strlen (name) == COMM_LENGTH ? g_str_has_prefix (before, name)
                                       : g_str_equal (before, name)))
    return;
  g_array_append_vals (history, &(CapsymTimedName){ from, g_strdup (name) }, 1);
}

const char *
capsym_name_history_find (const GArray *history, gint64 time)
{
  guint low = 0, high = history != NULL ? history->len : 0;

  while (low < high)
    {
      const guint middle = low + (high - low) / 2;

      if (g_array_index (history, CapsymTimedName, middle).from <= time)
        low = middle + 1;
      else
        high = middle;
    }
  return low > 0 ? g_array_index (history, CapsymTimedName, low - 1).text : NULL;
}

char *
capsym_command_line_dup_name (const char *command_line)
{
  /* A process frame may hold just a thread's name, in which spaces and slashes mean nothing. */
  if (strlen (command_line) <= COMM_LENGTH && *command_line != '/' && *command_line != '.')
    return g_strdup (command_line);

  g_autofree char *program = g_strndup (command_line, strcspn (command_line, " "));
  return g_strdup (capsym_path_get_name (program));
}

char *
capsym_dup_shown_name (const char *name, gint32 pid)
{
  return name != NULL ? capsym_text_dup_printable (name) : g_strdup_printf ("pid-%d", pid);
}
