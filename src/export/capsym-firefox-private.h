/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Firefox Profiler's "processed profile", version 63, which later versions of it upgrade. Its
 * tables are objects of columns, and its times are milliseconds since the recording began. */
#pragma once

#include "export/capsym-export-private.h"
#include "export/capsym-json-stream-private.h"

/* Beside one category for each CapsymKind of code, of the same number. */
#define CAPSYM_FIREFOX_MARK_CATEGORY 4
#define CAPSYM_FIREFOX_WAIT_CATEGORY 5

typedef struct
{
  const CapsymStacks *stacks;
  gint64 begin_time;
  gint64 duration_ns;
  CapsymJsonStream *json;
  GPtrArray *strings; /* borrowed */
  GHashTable *string_ids;
  guint *stack_ids; /* by stack: its leaf in the stack table */
} CapsymFirefox;

/* Writes the column @name with @value for each `i` below @count, through the function @add. */
#define CAPSYM_FIREFOX_COLUMN(json, name, add, count, value)                                       \
  G_STMT_START                                                                                     \
  {                                                                                                \
    capsym_json_stream_open (json, name, '[');                                                     \
    for (guint i = 0; i < (count); i++)                                                            \
      add (json, NULL, value);                                                                     \
    capsym_json_stream_close (json, ']');                                                          \
  }                                                                                                \
  G_STMT_END

/* capsym-firefox-tables.c. @text must outlive @self. */
guint capsym_firefox_intern (CapsymFirefox *self, const char *text);

/* Writes `libs` and `shared`, whose strings include those interned before. Fills `stack_ids`. */
void capsym_firefox_write_tables (CapsymFirefox *self);

/* capsym-firefox-threads.c: writes `threads`, of which there is at least one. Returns the pid of
 * the first, as it is written. @marks are CapsymMark. */
char *capsym_firefox_write_threads (CapsymFirefox *self, const GPtrArray *marks);
