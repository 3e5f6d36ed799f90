/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A `perf-PID.map` for each process: lines of `START SIZE NAME`. */
#include "export/capsym-export-private.h"

#include "base/capsym-text-private.h"
#include "profile/capsym-entry-private.h"

typedef struct
{
  guint64 start;
  guint64 size;
  const char *name;
} Symbol;

/* A function of unknown size reaches at least as far as it was sampled. */
static guint64
get_size (const CapsymFunction *function)
{
  const GArray *ranges = function->module->ranges;
  guint64 size = function->size;

  for (guint i = 0; function->size == 0 && i < ranges->len; i++)
    if (g_array_index (ranges, CapsymOffsetRange, i).function == function)
      size = g_array_index (ranges, CapsymOffsetRange, i).last + 1 - function->offset;
  return MAX (size, 1);
}

static void
add_symbol (GArray *symbols, const CapsymLocation *location)
{
  const CapsymFunction *function = location->function;
  const CapsymModule *module = function->module;

  /* A guest's addresses would be taken for the host's, and a kernel function from a jitmap has
   * none. */
  if (function->is_named && module->kind != CAPSYM_MODULE_GUEST
      && !(module->kind == CAPSYM_MODULE_KERNEL && capsym_module_is_from_jitmap (module)))
    g_array_append_vals (
        symbols,
        &(Symbol){ location->bias + function->offset, get_size (function), function->name }, 1);
}

static GArray *
get_symbols (GHashTable *by_pid, gint32 pid)
{
  if (!g_hash_table_contains (by_pid, GINT_TO_POINTER (pid)))
    g_hash_table_insert (by_pid, GINT_TO_POINTER (pid),
                         g_array_new (FALSE, FALSE, sizeof (Symbol)));
  return g_hash_table_lookup (by_pid, GINT_TO_POINTER (pid));
}

static void
list_symbols (const CapsymStacks *stacks, GHashTable *by_pid, GArray *kernel)
{
  g_autofree const GArray **last_lists = g_new0 (const GArray *, stacks->frames->len);

  for (guint i = 0; i < stacks->rows->len; i++)
    {
      const CapsymTaskStack *row = capsym_stacks_get_row (stacks, i);
      const CapsymStack *stack = capsym_stacks_get_stack (stacks, row->stack);
      GArray *own = get_symbols (by_pid, MAX (capsym_stacks_get_task (stacks, row->task)->pid, 0));

      for (guint j = 0; j < stack->depth; j++)
        {
          const guint frame = stack->frames[j];
          if (last_lists[frame] == own || last_lists[frame] == kernel)
            continue;

          const CapsymLocation *location = &capsym_stacks_get_frame (stacks, frame)->location;
          GArray *list = capsym_kind_of_module (location->function->module) == CAPSYM_KIND_KERNEL
                             ? kernel
                             : own;
          add_symbol (list, location);
          last_lists[frame] = list;
        }
    }
}

static int
compare_symbols (gconstpointer a, gconstpointer b)
{
  const Symbol *left = a, *right = b;
  return left->start != right->start ? CAPSYM_COMPARE (left->start, right->start)
                                     : strcmp (left->name, right->name);
}

static void
add_lines (GPtrArray *lines, GArray *symbols)
{
  g_array_sort (symbols, compare_symbols);
  for (guint i = 0; i < symbols->len; i++)
    {
      const Symbol *symbol = &g_array_index (symbols, Symbol, i);
      g_autofree char *name = capsym_text_dup_printable (symbol->name);

      g_ptr_array_add (lines, g_strdup_printf ("%" G_GINT64_MODIFIER "x %" G_GINT64_MODIFIER "x %s",
                                               symbol->start, symbol->size, g_strchomp (name)));
    }
}

/* Lines that are there already are left out, so exporting twice changes nothing. */
static gboolean
write_map (CapsymExport *export, gint32 pid, GArray *own, const GPtrArray *kernel_lines,
           GError **error)
{
  g_autofree char *name = g_strdup_printf ("perf-%d.map", pid);
  g_autoptr (GBytes) existing = NULL;
  g_autoptr (CapsymExportFile) file = capsym_export_file_new_in (
      export->path, name, &existing, export->symbolizer->capture, export->cancellable, error);
  g_autoptr (GHashTable) known = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GStringChunk) strings = g_string_chunk_new (4096);
  g_autoptr (GPtrArray) lines = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GString) added = g_string_new (NULL);
  if (file == NULL)
    return FALSE;

  CapsymText text = existing != NULL ? capsym_text_from_bytes (existing) : (CapsymText){ 0 }, line;
  if (text.length > 0 && text.at[text.length - 1] != '\n')
    g_string_append_c (added, '\n');
  while (capsym_text_next_line (&text, &line))
    g_hash_table_add (known, g_string_chunk_insert_len (strings, line.at, (gssize)line.length));

  add_lines (lines, own);
  for (guint i = 0; i < lines->len + kernel_lines->len; i++)
    {
      char *next = i < lines->len ? lines->pdata[i] : kernel_lines->pdata[i - lines->len];
      if (g_hash_table_add (known, next))
        g_string_append_c (g_string_append (added, next), '\n');
    }
  if (!capsym_export_file_write (file, added, error) || !capsym_export_file_finish (file, error))
    return FALSE;
  if (export->on_file != NULL)
    export->on_file (file->path, NULL);
  return TRUE;
}

static int
compare_pids (gconstpointer a, gconstpointer b)
{
  return CAPSYM_COMPARE (GPOINTER_TO_INT (a), GPOINTER_TO_INT (b));
}

gboolean
capsym_write_perf_map (CapsymExport *export, GError **error)
{
  g_autoptr (GHashTable) by_pid
      = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
  g_autoptr (GArray) kernel = g_array_new (FALSE, FALSE, sizeof (Symbol));
  g_autoptr (GPtrArray) kernel_lines = g_ptr_array_new_with_free_func (g_free);

  list_symbols (export->stacks, by_pid, kernel);
  for (guint i = 0; export->kallsyms != NULL && i < export->kallsyms->n_lines; i++)
    {
      const CapsymKernelSymbol symbol = capsym_kallsyms_get_function (export->kallsyms, i);

      if (symbol.name != NULL)
        g_array_append_vals (kernel,
                             &(Symbol){ symbol.start, symbol.end - symbol.start, symbol.name }, 1);
    }
  add_lines (kernel_lines, kernel);

  g_autoptr (GList) pids = g_list_sort (g_hash_table_get_keys (by_pid), compare_pids);
  for (const GList *pid = pids; pid != NULL; pid = pid->next)
    if (!write_map (export, GPOINTER_TO_INT (pid->data), g_hash_table_lookup (by_pid, pid->data),
                    kernel_lines, error))
      return FALSE;
  return TRUE;
}
