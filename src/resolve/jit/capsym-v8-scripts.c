/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "resolve/jit/capsym-v8-scripts-private.h"

#include "resolve/jit/capsym-jitdump-format-private.h"

/* The two pointers of a free block. */
#define DAMAGED_BYTES 16

#define URL_PREFIX "file://"

static gboolean
fits (const char *path, const guint8 *name, gsize length)
{
  const gsize path_length = strlen (path);
  const gsize intact = length > DAMAGED_BYTES ? length - DAMAGED_BYTES : 0;

  return (length == path_length || (*path == '/' && length == path_length + strlen (URL_PREFIX)))
         && memcmp (path + path_length - intact, name + length - intact, intact) == 0;
}

static const char *
find_script (const CapsymJitTable *table, const guint8 *name, gsize length)
{
  const char *found = NULL, *path;
  GHashTableIter iter;

  g_hash_table_iter_init (&iter, table->modules);
  while (g_hash_table_iter_next (&iter, (gpointer *)&path, NULL))
    if (*path != '[' && path != table->ambiguous.path && fits (path, name, length))
      {
        if (found != NULL)
          return "";
        found = path;
      }
  return found != NULL ? found : "";
}

/* A name ends at the NUL before the next entry, which starts with an address in the function. The
 * last is followed by padding, so it is taken to be as long as @previous. */
static gsize
measure (CapsymCursor record, const CapsymJitSymbol *symbol, const char *previous)
{
  for (gsize length = 0; length + 1 + sizeof (guint64) < record.left; length++)
    {
      CapsymCursor next = capsym_cursor (record.at + length + 1, sizeof (guint64), record.swap);

      if (record.at[length] == '\0'
          && capsym_cursor_u64 (&next) - symbol->lines.address <= symbol->size)
        return length;
    }
  for (gsize length = record.left - MIN (record.left, 8); length < record.left; length++)
    if (record.at[length] == '\0' && fits (previous, record.at, length))
      return length;
  return 0;
}

const char *
capsym_v8_take_script (CapsymCursor *record, const CapsymJitSymbol *symbol, const char *previous)
{
  const CapsymJitTable *table = symbol->module->table;
  CapsymCursor after = *record;
  const char *text = capsym_cursor_string (&after);
  const CapsymJitModule *whole = g_hash_table_lookup (
      table->modules, text + (g_str_has_prefix (text, URL_PREFIX) ? strlen (URL_PREFIX) : 0));

  if (whole != NULL || g_str_equal (text, CAPSYM_JITDUMP_SAME_FILE))
    {
      *record = after;
      return whole != NULL ? whole->path : previous;
    }

  const gsize length = measure (*record, symbol, previous);
  const guint8 *name = capsym_cursor_take (record, length + 1);
  if (name == NULL)
    return "";
  return *previous != '\0' && fits (previous, name, length) ? previous
                                                            : find_script (table, name, length);
}
