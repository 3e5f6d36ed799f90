#include "symbols/capsym-jitmap-private.h"

GHashTable *
capsym_jitmap_read (const CapsymCapture *capture)
{
  GHashTable *names = g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, NULL);

  for (guint i = 0; i < capture->side_band->len; i++)
    {
      const CapsymFrame *frame = &g_array_index (capture->side_band, CapsymFrame, i);
      if (frame->type != CAPSYM_FRAME_JITMAP)
        continue;

      CapsymCursor entries = frame->jitmap.entries;
      for (guint n = 0; n < frame->jitmap.count; n++)
        {
          const guint64 address = capsym_cursor_u64 (&entries);
          const char *name = capsym_cursor_string (&entries);
          if (capsym_address_is_jitmap (address))
            g_hash_table_insert (names, g_memdup2 (&address, sizeof address), (gpointer)name);
        }
    }
  return names;
}
