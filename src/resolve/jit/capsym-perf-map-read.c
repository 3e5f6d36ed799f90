/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "base/capsym-sort-private.h"
#include "base/capsym-text-private.h"
#include "files/capsym-jit-files-private.h"

#include "resolve/jit/capsym-jit-read-private.h"

/* When the byte at @offset was written. */
static CapsymGrowthStep
find_step (const GArray *growth, guint64 offset)
{
  const guint n_steps = growth != NULL ? growth->len : 0;
  const CapsymGrowthStep *steps = n_steps > 0 ? (const CapsymGrowthStep *)growth->data : NULL;
  const gsize index = capsym_count_up_to (steps, n_steps, sizeof *steps, offset);

  return index < n_steps
             ? steps[index]
             : (CapsymGrowthStep){ 0, n_steps > 0 ? steps[n_steps - 1].after : G_MININT64,
                                   G_MAXINT64 };
}

gboolean
capsym_perf_map_read (CapsymJitTable *table, const CapsymFile *file, const GArray *growth,
                      GError **error)
{
  g_autoptr (GBytes) bytes = capsym_file_read_all (file, error);
  if (bytes == NULL)
    return FALSE;

  const char *start = g_bytes_get_data (bytes, NULL);
  CapsymText text = capsym_text_from_bytes (bytes), line;
  gboolean has_lines = FALSE, has_symbols = FALSE;
  while (capsym_text_next_line (&text, &line))
    {
      const CapsymGrowthStep step = find_step (growth, line.at - start);
      CapsymJitSymbol symbol = { .after = step.after, .by = step.by };

      has_lines = TRUE;
      if (!capsym_text_next_hex (&line, &symbol.address)
          || !capsym_text_next_hex (&line, &symbol.size))
        continue;

      g_autofree char *name = g_strndup (line.at, MIN (line.length, CAPSYM_MAX_NAME_LENGTH + 1));
      symbol.name = name;
      capsym_jit_table_add (table, symbol, file, "perf-map");
      has_symbols = TRUE;
    }
  if (has_lines && !has_symbols)
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                         N_ ("no line reads “START SIZE NAME” in ASCII or UTF-8"));
  return has_symbols || !has_lines;
}
