/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Reads one function's record of lines or inlined calls, only once that function is sampled. */
#include "base/capsym-cursor-private.h"

#include "resolve/jit/capsym-jit-read-private.h"
#include "resolve/jit/capsym-jitdump-format-private.h"
#include "resolve/jit/capsym-v8-scripts-private.h"

typedef struct
{
  const CapsymJitSymbol *symbol;
  CapsymModule *module;
  CapsymOffsetRange *next; /* the first range that has not been passed */
  CapsymOffsetRange *end;
} Search;

typedef struct
{
  const char *name;
  const char *file;
} Method;

/* Whether the next range lies before @position, which counts from the function's start. */
static gboolean
is_next_before (const Search *search, guint64 position)
{
  return search->next < search->end && search->next->start - search->symbol->offset < position;
}

static void
assign_up_to (Search *search, guint64 position, const CapsymLine *line)
{
  while (is_next_before (search, position))
    search->next++->line = line;
}

static void
assign_line_up_to (Search *search, guint64 position, const char *file, guint32 line)
{
  if (is_next_before (search, position))
    assign_up_to (search, position,
                  *file != '\0' && line > 0
                      ? capsym_module_add_line (search->module, NULL, file, line, NULL, 0)
                      : NULL);
}

/* Each entry holds from its address up to the next one's. */
static void
read_lines (Search *search, CapsymCursor *record)
{
  const char *file = "";
  guint32 line = 0;

  for (guint64 left = capsym_cursor_u64 (record); left > 0; left--)
    {
      const guint64 position = capsym_cursor_u64 (record) - search->symbol->lines.address;
      const guint32 next_line = capsym_cursor_u32 (record);
      capsym_cursor_u32 (record); /* column */
      const char *next_file = search->symbol->lines.is_from_v8
                                  ? capsym_v8_take_script (record, search->symbol, file)
                                  : capsym_cursor_string (record);
      if (record->overrun || position > search->symbol->size)
        return;

      assign_line_up_to (search, position, file, line);
      line = next_line;
      if (!g_str_equal (next_file, CAPSYM_JITDUMP_SAME_FILE))
        file = next_file;
    }
  assign_line_up_to (search, G_MAXUINT64, file, line);
}

/* The outermost of the @calls is the function itself. NULL if one of them is not known. */
static const CapsymLine *
add_calls (CapsymModule *module, const GArray *methods, CapsymCursor calls)
{
  const guint depth = calls.left / 8;
  const CapsymLine *caller = NULL;

  for (guint i = depth; depth <= CAPSYM_MAX_INLINE_DEPTH && i-- > 0;)
    {
      CapsymCursor call = capsym_cursor (calls.at + (gsize)8 * i, 8, calls.swap);
      const guint32 index = capsym_cursor_u32 (&call);
      const Method *method = index < methods->len ? &g_array_index (methods, Method, index) : NULL;
      if (method == NULL || *method->name == '\0')
        return NULL;

      caller = capsym_module_add_line (module, caller != NULL ? method->name : NULL,
                                       *method->file != '\0' ? method->file : NULL,
                                       capsym_cursor_u32 (&call), caller, 0);
    }
  return caller;
}

static void
read_inlines (Search *search, CapsymCursor *record)
{
  g_autoptr (GArray) methods = g_array_new (FALSE, FALSE, sizeof (Method));

  for (guint32 left = capsym_cursor_u32 (record); left > 0 && !record->overrun; left--)
    {
      Method method = { capsym_cursor_string (record) };
      method.file = capsym_cursor_string (record);
      g_array_append_val (methods, method);
    }
  while (record->left > 0)
    {
      const guint32 start = capsym_cursor_u32 (record);
      const guint32 end = capsym_cursor_u32 (record);
      const CapsymCursor calls = capsym_cursor_take_part (record, capsym_cursor_u32 (record), 8);

      assign_up_to (search, start, NULL);
      if (is_next_before (search, end))
        assign_up_to (search, end, add_calls (search->module, methods, calls));
    }
}

void
capsym_jitdump_find_lines (const CapsymJitSymbol *symbol, CapsymModule *module,
                           CapsymOffsetRange *ranges, guint n_ranges)
{
  const CapsymJitLines *lines = &symbol->lines;
  guint8 bytes[8];
  if (lines->file == NULL || !capsym_file_read (lines->file, lines->offset, bytes, sizeof bytes))
    return;

  CapsymCursor header = capsym_cursor (bytes, sizeof bytes, lines->swap);
  const guint32 type = capsym_cursor_u32 (&header);
  const guint32 size = capsym_cursor_u32 (&header);
  g_autoptr (GBytes) whole = size <= CAPSYM_MAX_LINE_TABLE_SIZE
                                 ? capsym_file_read_part (lines->file, lines->offset, size)
                                 : NULL;
  CapsymCursor record = capsym_cursor_for_bytes (whole, lines->swap);
  Search search = { symbol, module, ranges, ranges + n_ranges };

  capsym_cursor_take (&record, CAPSYM_JITDUMP_RECORD_HEADER_SIZE + 8); /* and the address */
  (type == CAPSYM_JITDUMP_LINES ? read_lines : read_inlines) (&search, &record);
}
