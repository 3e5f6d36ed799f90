/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "resolve/kernel/capsym-kernel-state-private.h"

#include "base/capsym-io-private.h"
#include "base/capsym-sort-private.h"
#include "base/capsym-text-private.h"

void
capsym_kernel_state_clear (CapsymKernelState *self)
{
  g_clear_pointer (&self->kallsyms, capsym_kallsyms_unref);
  g_clear_pointer (&self->modules, g_array_unref);
}

static void
clear_module (gpointer data)
{
  CapsymKernelModule *module = data;

  g_free (module->name);
  g_free (module->build_id);
}

/* A line is `NAME SIZE USERS DEPENDENTS STATE ADDRESS`, perhaps with taint flags after it. */
static gboolean
parse_line (CapsymText line, GArray *modules)
{
  const CapsymText name = capsym_text_next_word (&line), size_word = capsym_text_next_word (&line);
  g_autofree char *size_text = g_strndup (size_word.at, size_word.length);
  guint64 start, size;

  for (guint i = 0; i < 3; i++)
    capsym_text_next_word (&line);
  if (!g_ascii_string_to_unsigned (size_text, 10, 0, G_MAXUINT64, &size, NULL)
      || !capsym_text_next_hex (&line, &start))
    return FALSE;
  if (start != 0)
    {
      const CapsymKernelModule module
          = { start, capsym_address_add (start, size), g_strndup (name.at, name.length) };
      g_array_append_val (modules, module);
    }
  return TRUE;
}

GArray *
capsym_kernel_modules_parse (GBytes *text, char **odd_line, GError **error)
{
  g_autoptr (GArray) modules = g_array_new (FALSE, FALSE, sizeof (CapsymKernelModule));
  CapsymText rest = capsym_text_from_bytes (text), line;
  gboolean has_lines = FALSE, has_modules = FALSE;

  g_array_set_clear_func (modules, clear_module);
  while (capsym_text_next_line (&rest, &line))
    {
      has_lines = TRUE;
      if (parse_line (line, modules))
        has_modules = TRUE;
      else if (odd_line != NULL && *odd_line == NULL && *line.at != '#')
        *odd_line = g_strndup (line.at, MIN (line.length, CAPSYM_QUOTED_LINE_LENGTH));
    }
  if (has_lines && !has_modules)
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                           _ ("it has no line in the format of /proc/modules, “NAME SIZE USERS "
                              "DEPENDENTS STATE ADDRESS”, in ASCII or UTF-8"));
      return NULL;
    }
  g_array_sort (modules, capsym_compare_keys);

  /* A module's size may count data that lies elsewhere. Each range is cut at the next module's
   * start, so that loading or unloading one never affects its neighbour. */
  for (guint i = 1; i < modules->len; i++)
    {
      CapsymKernelModule *next = &g_array_index (modules, CapsymKernelModule, i);
      next[-1].end = MIN (next[-1].end, next->start);
    }
  return g_steal_pointer (&modules);
}

GArray *
capsym_kernel_modules_read (const char *path, char **odd_line, GError **error)
{
  g_autoptr (GBytes) text = capsym_read_file (path, error);
  GArray *modules = text != NULL ? capsym_kernel_modules_parse (text, odd_line, error) : NULL;

  if (text != NULL && modules == NULL)
    {
      g_autofree char *shown = g_filename_display_name (path);
      g_prefix_error (error, _ ("Cannot read “%s”: "), shown);
    }
  return modules;
}

const CapsymKernelModule *
capsym_kernel_modules_find (const GArray *modules, const char *name, guint64 start)
{
  const CapsymKernelModule *module
      = modules != NULL ? capsym_array_find_floor (modules, start) : NULL;

  return module != NULL && module->start == start && g_str_equal (module->name, name) ? module
                                                                                      : NULL;
}
