/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "symbols/capsym-jitmap-private.h"

GHashTable *
capsym_jitmap_read (const CapsymCapture *capture)
{
  GHashTable *names = g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, g_free);
  g_autoptr (GHashTable) files = g_hash_table_new (g_str_hash, g_str_equal);

  for (guint i = 0; i < capture->side_band->len; i++)
    {
      const CapsymFrame *frame = &g_array_index (capture->side_band, CapsymFrame, i);
      if (frame->type != CAPSYM_FRAME_JITMAP)
        continue;

      CapsymCursor entries = frame->jitmap.entries;
      for (guint n = 0; n < frame->jitmap.count; n++)
        {
          const guint64 address = capsym_cursor_u64 (&entries);
          CapsymScriptLine entry = { capsym_cursor_string (&entries) };

          if (frame->jitmap.count == 1)
            capsym_script_line_read_tail (&entry, entries);
          if (entry.file != NULL && !g_hash_table_contains (files, entry.file))
            g_hash_table_add (files, (gpointer)entry.file);
          if (entry.file != NULL)
            entry.file = g_hash_table_lookup (files, entry.file);
          if (capsym_address_is_jitmap (address))
            g_hash_table_insert (names, g_memdup2 (&address, sizeof address),
                                 g_memdup2 (&entry, sizeof entry));
        }
    }
  return names;
}

void
capsym_jitmap_name_range (const CapsymScriptLine *entry, CapsymModule *module,
                          CapsymOffsetRange *range)
{
  module->names_from = CAPSYM_NAMES_FROM_JITMAP;
  range->function = capsym_module_add_function (module, entry->name, range->start, 1, range->start);
  if (entry->file != NULL)
    range->line
        = capsym_module_add_line (module, NULL, entry->file, entry->line, NULL, entry->start_line);
}
