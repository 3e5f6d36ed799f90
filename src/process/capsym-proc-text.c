/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "process/capsym-proc-text-private.h"

#include <sys/sysmacros.h>

/* Reads a number and the one character that ends it. */
static guint64
take_number (char **text, guint base)
{
  const guint64 number = g_ascii_strtoull (*text, text, base);
  *text += **text != '\0';
  return number;
}

static CapsymProcMap
parse_map (char *text, gint32 pid, gint64 time)
{
  CapsymProcMap line = { .map = { .pid = pid, .time = time } };

  line.map.start = take_number (&text, 16);
  line.map.end = take_number (&text, 16);
  line.is_executable = strnlen (text, 4) == 4 && text[2] == 'x';
  text += strnlen (text, 4);
  line.map.file_offset = take_number (&text, 16);
  const guint major = take_number (&text, 16);
  const guint minor = take_number (&text, 16);
  line.device = makedev (major, minor);
  line.map.inode = take_number (&text, 10);
  text += strspn (text, " ");
  line.map.path = *text != '\0' ? text : "//anon";
  return line;
}

GArray *
capsym_proc_parse_maps (char *text, gint32 pid, gint64 time)
{
  GArray *lines = g_array_new (FALSE, FALSE, sizeof (CapsymProcMap));

  for (char *rest = text; rest != NULL && *rest != '\0';)
    {
      const CapsymProcMap line = parse_map (strsep (&rest, "\n"), pid, time);
      g_array_append_val (lines, line);
    }
  return lines;
}

GArray *
capsym_proc_parse_table (char *text, guint name_column)
{
  GArray *rows = g_array_new (FALSE, FALSE, sizeof (CapsymProcRow));

  for (char *rest = text; rest != NULL;)
    {
      char *line = strsep (&rest, "\n"), *after, *word = strtok_r (line, " :", &after);
      CapsymProcRow row = { 0 };

      for (guint i = 0; i < name_column && word != NULL; i++)
        word = strtok_r (NULL, " :", &after);
      if (word == NULL)
        continue;
      g_strlcpy (row.name, word, sizeof row.name);
      for (gsize i = 0; i < G_N_ELEMENTS (row.numbers); i++)
        row.numbers[i] = g_ascii_strtoll (after, &after, 10);
      g_array_append_val (rows, row);
    }
  return rows;
}

const char *
capsym_proc_find_field (const char *text, const char *label)
{
  const char *found = text != NULL ? g_strrstr (text, label) : NULL;
  return found != NULL ? found + strlen (label) : "";
}

guint64
capsym_proc_find_number (const char *text, const char *label, guint index)
{
  const char *field = capsym_proc_find_field (text, label);
  g_autofree char *line = g_strndup (field, strcspn (field, "\n"));
  g_auto (GStrv) words = g_strsplit_set (line, " \t", 0);
  const guint count = g_strv_length (words);

  return count > 0 ? g_ascii_strtoull (words[MIN (index, count - 1)], NULL, 10) : 0;
}

gboolean
capsym_proc_parse_syscall (const char *text, CapsymProcSyscall *syscall)
{
  char *at;
  guint n_values = 0;

  if (text == NULL)
    return FALSE;

  /* The number, any arguments, and then the two addresses. */
  *syscall = (CapsymProcSyscall){ g_ascii_strtoll (text, &at, 10) };
  for (; g_str_has_prefix (at, " 0x"); n_values++)
    {
      syscall->sp = syscall->pc;
      syscall->pc = g_ascii_strtoull (at + strlen (" 0x"), &at, 16);
    }
  return n_values >= 2;
}

GPtrArray *
capsym_proc_parse_kernel_stack (char *text)
{
  GPtrArray *names = g_ptr_array_new ();

  /* A line is "[<0>] NAME+OFFSET/SIZE". */
  for (char *rest = text; rest != NULL;)
    {
      char *name = strchr (strsep (&rest, "\n"), ' ');
      char *end = name != NULL ? strchr (++name, '+') : NULL;

      if (end != NULL && end > name)
        {
          *end = '\0';
          g_ptr_array_add (names, name);
        }
    }
  return names;
}
