/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perf/live/capsym-cpu-list-private.h"

GArray *
capsym_cpu_list_parse (const char *text)
{
  g_autoptr (GArray) list = g_array_new (FALSE, FALSE, sizeof (CapsymRange));
  g_auto (GStrv) items = g_strsplit (text, ",", 0);

  for (char **item = items; *item != NULL; item++)
    {
      g_auto (GStrv) ends = g_strsplit (g_strstrip (*item), "-", 2);
      guint64 first, last;

      if (ends[0] == NULL || !g_ascii_string_to_unsigned (ends[0], 10, 0, G_MAXINT, &first, NULL)
          || !g_ascii_string_to_unsigned (ends[ends[1] != NULL], 10, first, G_MAXINT, &last, NULL))
        return NULL;
      g_array_append_vals (list, &(CapsymRange){ first, last + 1 }, 1);
    }
  return g_steal_pointer (&list);
}

gboolean
capsym_cpu_list_contains (const GArray *list, guint cpu)
{
  for (guint i = 0; list != NULL && i < list->len; i++)
    {
      const CapsymRange *range = &g_array_index (list, CapsymRange, i);
      if (cpu >= range->start && cpu < range->end)
        return TRUE;
    }
  return list == NULL;
}
