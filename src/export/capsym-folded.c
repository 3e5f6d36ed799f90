/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Lines of `process;outer;…;leaf COUNT`. Each line reuses the prefix that it shares with the one
 * before. */
#include "export/capsym-export-private.h"

/* The format has no escapes, so a semicolon in a name becomes a comma. */
static void
append_name (GString *line, const char *name)
{
  const gsize start = line->len;

  g_string_append (line, name);
  for (char *at = line->str + start; (at = strchr (at, ';')) != NULL;)
    *at = ',';
}

gboolean
capsym_write_folded (CapsymExport *export, GError **error)
{
  const CapsymStacks *stacks = export->stacks;
  g_autoptr (GString) line = g_string_new (NULL);
  g_autoptr (GArray) lengths = g_array_new (FALSE, FALSE, sizeof (gsize)); /* of `line`, by depth */

  for (guint i = 0; i < stacks->rows->len; i++)
    {
      const CapsymTaskStack *row = capsym_stacks_get_row (stacks, i);
      const CapsymStack *stack = capsym_stacks_get_stack (stacks, row->stack);
      guint depth = 0;

      if (i + 16 < stacks->rows->len)
        {
          __builtin_prefetch (capsym_stacks_get_stack (stacks, row[16].stack));
          capsym_stack_prefetch (capsym_stacks_get_stack (stacks, row[8].stack));
        }

      g_array_set_size (lengths, MAX (lengths->len, stack->depth + 1));
      if (i > 0 && row[-1].task == row->task)
        {
          depth
              = capsym_stack_count_shared (capsym_stacks_get_stack (stacks, row[-1].stack), stack);
          g_string_truncate (line, g_array_index (lengths, gsize, depth));
        }
      else
        append_name (g_string_truncate (line, 0),
                     capsym_stacks_get_task (stacks, row->task)->process_name);

      for (; depth < stack->depth; depth++)
        {
          g_array_index (lengths, gsize, depth) = line->len;
          append_name (g_string_append_c (line, ';'),
                       capsym_stacks_get_function (stacks, stack->frames[depth])->name);
        }
      g_array_index (lengths, gsize, depth) = line->len;

      g_string_append_c (line, ' ');
      capsym_append_number (line, row->weight);
      g_string_append_c (line, '\n');
      if (!capsym_export_file_write_bytes (export->file, line->str, line->len, error))
        return FALSE;
    }
  return TRUE;
}
