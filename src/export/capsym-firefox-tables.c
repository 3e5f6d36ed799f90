/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The tables that all threads share: libraries, functions, frames and stacks. */
#include "export/capsym-firefox-private.h"

#include "profile/capsym-entry-private.h"

#define NONE (-1)
#define LIBRARY_RESOURCE "1"

/* Numbers distinct things in the order in which they are met. */
typedef struct
{
  GPtrArray *items;
  GHashTable *ids;
} Numbering;

static guint
number (GPtrArray *items, GHashTable *ids, gconstpointer key, gconstpointer item)
{
  gpointer id;

  if (g_hash_table_lookup_extended (ids, key, NULL, &id))
    return GPOINTER_TO_UINT (id);
  g_hash_table_insert (ids, (gpointer)key, GUINT_TO_POINTER (items->len));
  g_ptr_array_add (items, (gpointer)item);
  return items->len - 1;
}

guint
capsym_firefox_intern (CapsymFirefox *self, const char *text)
{
  return number (self->strings, self->string_ids, text, text);
}

static void
clear_numbering (Numbering *self)
{
  g_ptr_array_unref (self->items);
  g_hash_table_unref (self->ids);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Numbering, clear_numbering)

static guint
number_module (const Numbering *modules, const CapsymModule *module)
{
  return number (modules->items, modules->ids, module->path, module);
}

static void
add_optional (CapsymJsonStream *json, const char *name, gint64 value)
{
  if (value == NONE)
    capsym_json_stream_add (json, name, "null");
  else
    capsym_json_stream_add_integer (json, name, value);
}

static void
open_table (CapsymJsonStream *json, const char *name, guint length)
{
  capsym_json_stream_open (json, name, '{');
  capsym_json_stream_add_integer (json, "length", length);
}

/* Without a Breakpad id, no server can be asked about a library. */
static void
write_libraries (CapsymJsonStream *json, const GPtrArray *modules)
{
  capsym_json_stream_open (json, "libs", '[');
  for (guint i = 0; i < modules->len; i++)
    {
      const CapsymModule *module = modules->pdata[i];

      capsym_json_stream_open (json, NULL, '{');
      capsym_json_stream_add_string (json, "name", capsym_module_get_name (module));
      capsym_json_stream_add_string (json, "debugName", capsym_module_get_name (module));
      capsym_json_stream_add_string (json, "path", module->path);
      capsym_json_stream_add_string (json, "debugPath", module->path);
      capsym_json_stream_add_string (json, "arch",
                                     module->architecture != NULL ? module->architecture : "");
      capsym_json_stream_add (json, NULL, "\"breakpadId\":\"\",\"codeId\":null");
      capsym_json_stream_close (json, '}');
    }
  capsym_json_stream_close (json, ']');
}

static void
write_resources (CapsymFirefox *self, const GPtrArray *modules)
{
  open_table (self->json, "resourceTable", modules->len);
  CAPSYM_FIREFOX_COLUMN (self->json, "lib", capsym_json_stream_add_integer, modules->len, i);
  CAPSYM_FIREFOX_COLUMN (self->json, "name", capsym_json_stream_add_integer, modules->len,
                         capsym_firefox_intern (self, capsym_module_get_name (modules->pdata[i])));
  capsym_json_stream_add_repeated (self->json, "host", "null", modules->len);
  capsym_json_stream_add_repeated (self->json, "type", LIBRARY_RESOURCE, modules->len);
  capsym_json_stream_close (self->json, '}');
}

/* A function has one file there: that of its first frame that has any. */
static const char **
find_files (const CapsymStacks *stacks)
{
  const char **files = g_new0 (const char *, stacks->functions->len);

  for (guint i = stacks->frames->len; i-- > 0;)
    {
      const CapsymStackFrame *frame = capsym_stacks_get_frame (stacks, i);

      if (frame->location.line != NULL && frame->location.line->file != NULL)
        files[frame->function] = frame->location.line->file;
    }
  return files;
}

static void
write_functions (CapsymFirefox *self, const Numbering *modules, const char *const *files)
{
  const CapsymProfileFunction *functions
      = (const CapsymProfileFunction *)self->stacks->functions->data;
  const guint count = self->stacks->functions->len;
  g_auto (Numbering) sources = { g_ptr_array_new (), g_hash_table_new (g_str_hash, g_str_equal) };
  CapsymJsonStream *json = self->json;

  open_table (json, "funcTable", count);
  CAPSYM_FIREFOX_COLUMN (json, "name", capsym_json_stream_add_integer, count,
                         capsym_firefox_intern (self, functions[i].name));
  CAPSYM_FIREFOX_COLUMN (json, "resource", capsym_json_stream_add_integer, count,
                         number_module (modules, functions[i].module));
  CAPSYM_FIREFOX_COLUMN (
      json, "source", add_optional, count,
      files[i] != NULL ? (gint64)number (sources.items, sources.ids, files[i], files[i]) : NONE);
  capsym_json_stream_open (json, "isJS", '[');
  for (guint i = 0; i < count; i++)
    capsym_json_stream_add (json, NULL,
                            functions[i].module->kind == CAPSYM_MODULE_JIT ? "true" : "false");
  capsym_json_stream_close (json, ']');
  capsym_json_stream_add_repeated (json, "relevantForJS", "false", count);
  capsym_json_stream_add_repeated (json, "lineNumber", "null", count);
  capsym_json_stream_add_repeated (json, "columnNumber", "null", count);
  capsym_json_stream_close (json, '}');

  open_table (json, "sources", sources.items->len);
  CAPSYM_FIREFOX_COLUMN (json, "filename", capsym_json_stream_add_integer, sources.items->len,
                         capsym_firefox_intern (self, sources.items->pdata[i]));
  capsym_json_stream_add_repeated (json, "id", "null", sources.items->len);
  capsym_json_stream_add_repeated (json, "startLine", "1", sources.items->len);
  capsym_json_stream_add_repeated (json, "startColumn", "1", sources.items->len);
  capsym_json_stream_add_repeated (json, "sourceMapURL", "null", sources.items->len);
  capsym_json_stream_close (json, '}');
}

static guint
count_inlined_calls (const CapsymLine *line)
{
  guint count = 0;

  for (; line != NULL && line->caller != NULL; line = line->caller)
    count++;
  return count;
}

/* A line of another file than its function's would point at the wrong text. */
static gint64
get_line (const CapsymStackFrame *frame, const char *const *files)
{
  const CapsymLine *line = frame->location.line;

  return line != NULL && line->line != 0 && line->file != NULL
                 && g_str_equal (line->file, files[frame->function])
             ? (gint64)line->line
             : NONE;
}

static void
write_frames (CapsymFirefox *self, const Numbering *modules, const char *const *files)
{
  const CapsymStackFrame *frames = (const CapsymStackFrame *)self->stacks->frames->data;
  const guint count = self->stacks->frames->len;
  g_auto (Numbering) symbols = { g_ptr_array_new (), g_hash_table_new (NULL, NULL) };
  CapsymJsonStream *json = self->json;

  open_table (json, "frameTable", count);
  CAPSYM_FIREFOX_COLUMN (json, "func", capsym_json_stream_add_integer, count, frames[i].function);
  CAPSYM_FIREFOX_COLUMN (json, "category", capsym_json_stream_add_integer, count,
                         capsym_kind_of_module (frames[i].location.function->module));
  CAPSYM_FIREFOX_COLUMN (json, "inlineDepth", capsym_json_stream_add_integer, count,
                         count_inlined_calls (frames[i].location.line));
  CAPSYM_FIREFOX_COLUMN (json, "line", add_optional, count, get_line (&frames[i], files));
  CAPSYM_FIREFOX_COLUMN (json, "nativeSymbol", capsym_json_stream_add_integer, count,
                         number (symbols.items, symbols.ids, frames[i].location.function,
                                 frames[i].location.function));
  capsym_json_stream_add_repeated (json, "address", "-1", count);
  capsym_json_stream_add_repeated (json, "subcategory", "0", count);
  capsym_json_stream_add_repeated (json, "innerWindowID", "0", count);
  capsym_json_stream_add_repeated (json, "column", "null", count);
  capsym_json_stream_close (json, '}');

  /* These tell which function an inlined one is in. */
  const CapsymFunction *const *functions = (const CapsymFunction *const *)symbols.items->pdata;

  open_table (json, "nativeSymbols", symbols.items->len);
  CAPSYM_FIREFOX_COLUMN (json, "name", capsym_json_stream_add_integer, symbols.items->len,
                         capsym_firefox_intern (self, functions[i]->name));
  CAPSYM_FIREFOX_COLUMN (json, "libIndex", capsym_json_stream_add_integer, symbols.items->len,
                         number_module (modules, functions[i]->module));
  CAPSYM_FIREFOX_COLUMN (json, "address", capsym_json_stream_add_integer, symbols.items->len,
                         (guint32)functions[i]->offset);
  capsym_json_stream_add_repeated (json, "functionSize", "null", symbols.items->len);
  capsym_json_stream_close (json, '}');
}

/* The stacks are sorted, so each adds only the frames that it does not share with the one before.
 */
static guint
write_stack_column (CapsymFirefox *self, gboolean of_prefixes)
{
  g_autoptr (GArray) path = g_array_new (FALSE, FALSE, sizeof (guint));
  guint count = 0;

  capsym_json_stream_open (self->json, of_prefixes ? "prefix" : "frame", '[');
  for (guint i = 0; i < self->stacks->stacks->len; i++)
    {
      const CapsymStack *stack = capsym_stacks_get_stack (self->stacks, i);

      g_array_set_size (path, i > 0 ? capsym_stack_count_shared (stack - 1, stack) : 0);
      for (; path->len < stack->depth; count++)
        {
          const gint64 prefix
              = path->len > 0 ? (gint64)g_array_index (path, guint, path->len - 1) : NONE;

          add_optional (self->json, NULL, of_prefixes ? prefix : stack->frames[path->len]);
          g_array_append_val (path, count);
        }
      self->stack_ids[i] = g_array_index (path, guint, path->len - 1);
    }
  capsym_json_stream_close (self->json, ']');
  return count;
}

void
capsym_firefox_write_tables (CapsymFirefox *self)
{
  g_auto (Numbering) modules = { g_ptr_array_new (), g_hash_table_new (g_str_hash, g_str_equal) };
  g_autofree const char **files = find_files (self->stacks);

  for (guint i = 0; i < self->stacks->functions->len; i++)
    number_module (&modules, capsym_stacks_get_function (self->stacks, i)->module);
  write_libraries (self->json, modules.items);

  capsym_json_stream_open (self->json, "shared", '{');
  write_resources (self, modules.items);
  write_functions (self, &modules, files);
  write_frames (self, &modules, files);
  capsym_json_stream_open (self->json, "stackTable", '{');
  write_stack_column (self, FALSE);
  capsym_json_stream_add_integer (self->json, "length", write_stack_column (self, TRUE));
  capsym_json_stream_close (self->json, '}');
  CAPSYM_FIREFOX_COLUMN (self->json, "stringArray", capsym_json_stream_add_string,
                         self->strings->len, self->strings->pdata[i]);
  capsym_json_stream_close (self->json, '}');
}
