/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The resolver of code that a process generated: what its perf map or jitdumps describe, and any
 * other anonymous memory.
 *
 * A module offset is the offset in the CapsymJitTable. Where several functions may have been at an
 * address, it is the newest one's, plus the table's size for each of them. */
#include "base/capsym-sort-private.h"

#include "resolve/capsym-demangle-task-private.h"
#include "resolve/capsym-resolver-private.h"
#include "resolve/jit/capsym-jit-load-private.h"
#include "resolve/jit/capsym-jit-read-private.h"

#define MAX_JOINED_NAMES 3

/* A region's data and a module's source are a CapsymJitModule, without a path for code that nothing
 * describes. All processes without a table share one. */
static const CapsymJitModule without_table;

typedef struct
{
  gsize is_loaded;
  CapsymJitTable *table; /* or NULL */
  CapsymJitModule anonymous;
} ProcessCode;

static void
clear_process_code (gpointer data)
{
  g_clear_pointer (&((ProcessCode *)data)->table, capsym_jit_table_free);
}

/* An array of ProcessCode, by the index of the process. */
static gpointer
new_state (const CapsymResolverInputs *inputs)
{
  GArray *processes = g_array_new (FALSE, TRUE, sizeof (ProcessCode));

  g_array_set_clear_func (processes, clear_process_code);
  return g_array_set_size (processes, capsym_process_table_get_count (inputs->processes));
}

static const ProcessCode *
get_code (GArray *processes, const CapsymResolverInputs *inputs, const CapsymProcess *process)
{
  ProcessCode *code = &g_array_index (processes, ProcessCode, process->index);

  if (g_once_init_enter (&code->is_loaded))
    {
      code->anonymous.table = code->table = capsym_jit_load (inputs->file_locator, process);
      g_once_init_leave (&code->is_loaded, TRUE);
    }
  return code;
}

static gboolean
have_one_name (const CapsymJitCandidates *candidates)
{
  for (guint i = 1; i < candidates->count; i++)
    if (candidates->symbols[i]->name != candidates->symbols[0]->name)
      return FALSE;
  return candidates->count < CAPSYM_MAX_JIT_CANDIDATES;
}

static gboolean
locate_in_table (const CapsymJitTable *table, CapsymAddressQuery *query, gint64 time,
                 CapsymSpan *span)
{
  CapsymJitCandidates found = { 0 };

  if (table != NULL)
    capsym_jit_table_lookup (table, query->address, time, span, &found);
  if (found.count == 0)
    return FALSE;

  const CapsymJitSymbol *symbol = found.symbols[0];
  const gboolean is_ambiguous = !have_one_name (&found);
  query->region.data = is_ambiguous ? &table->ambiguous : symbol->module;
  query->offset = query->address - symbol->address + symbol->offset
                  + (is_ambiguous ? found.count * table->size : 0);
  return TRUE;
}

/* A forked child runs code that only its ancestors' files describe. */
static gboolean
locate_in_jit (GArray *processes, const CapsymResolverInputs *inputs, CapsymAddressQuery *query)
{
  const CapsymProcess *process = query->process;
  const CapsymMap *map = capsym_address_query_get_map (query);
  gboolean is_found = locate_in_table (get_code (processes, inputs, process)->table, query,
                                       query->time, &query->region.span);

  CapsymAncestorIter ancestors = capsym_process_iter_ancestors (process, CAPSYM_ANCESTORS_BY_FORK);
  while (!is_found && map != NULL && map->pid != ancestors.at.process->pid
         && capsym_ancestor_iter_next (&ancestors))
    {
      CapsymSpan inherited = CAPSYM_SPAN_ALL;
      is_found = locate_in_table (get_code (processes, inputs, ancestors.at.process)->table, query,
                                  ancestors.at.time, &inherited);
      capsym_span_narrow_addresses (&query->region.span, inherited.start, inherited.last);
    }
  return is_found;
}

static gboolean
claim (gpointer state, const CapsymResolverInputs *inputs, CapsymAddressQuery *query)
{
  if (query->process == NULL)
    return FALSE;

  /* A JIT's own files vouch for an address even where its map was not recorded. .NET also describes
   * the methods that lie compiled in an assembly. */
  const CapsymMap *map = capsym_address_query_get_map (query);
  const CapsymMapKind kind = query->map_kind;
  if ((capsym_map_kind_may_hold_jit_code (kind)
       || (map != NULL && g_str_has_suffix (map->path, ".dll")))
      && locate_in_jit (state, inputs, query))
    return TRUE;
  if (map == NULL || kind != CAPSYM_MAP_ANONYMOUS)
    return FALSE;

  const ProcessCode *code = get_code (state, inputs, query->process);
  query->region.data = code->table != NULL ? &code->anonymous : &without_table;
  return TRUE;
}

static CapsymModuleIdentity
identify (const CapsymResolverInputs *inputs, const CapsymRegion *region)
{
  const CapsymJitModule *source = region->data;

  return (CapsymModuleIdentity){ source, CAPSYM_MODULE_JIT,
                                 source->path != NULL ? source->path : CAPSYM_JIT_PATH,
                                 source->path == NULL };
}

static char *
dup_name (const CapsymResolveRequest *request, const char *name, guint *n_timeouts)
{
  return request->options->demangle
             ? capsym_demangle_in_worker (request->inputs->workers, name, n_timeouts)
             : g_strdup (name);
}

static void
name_functions (const CapsymResolveRequest *request, const CapsymJitTable *table)
{
  CapsymModule *module = request->module;
  CapsymOffsetRange *ranges = (CapsymOffsetRange *)module->ranges->data;
  guint n_timeouts = 0;

  for (guint first = 0, next = 0; first < module->ranges->len; first = next)
    {
      const CapsymJitSymbol *symbol = capsym_array_find_floor (table->symbols, ranges[first].start);
      g_autofree char *name = dup_name (request, symbol->name, &n_timeouts);
      const CapsymFunction *function = capsym_module_add_function (module, name, symbol->offset,
                                                                   symbol->size, symbol->address);

      do
        ranges[next++].function = function;
      while (next < module->ranges->len && ranges[next].start - symbol->offset < symbol->size);
      if (request->options->lines)
        capsym_jitdump_find_lines (symbol, module, ranges + first, next - first);
    }
}

/* `first | second`, oldest first. */
static char *
join_names (const CapsymResolveRequest *request, const CapsymJitCandidates *candidates,
            guint *n_timeouts)
{
  g_autoptr (GPtrArray) names = g_ptr_array_new ();
  GString *joined = g_string_new (NULL);

  for (guint i = candidates->count; i-- > 0;)
    if (!g_ptr_array_find (names, candidates->symbols[i]->name, NULL))
      g_ptr_array_add (names, (gpointer)candidates->symbols[i]->name);
  for (guint i = 0; i < MIN (names->len, MAX_JOINED_NAMES); i++)
    {
      g_autofree char *name = dup_name (request, names->pdata[i], n_timeouts);
      g_string_append_printf (joined, "%s%s", i > 0 ? " | " : "", name);
    }
  if (names->len > MAX_JOINED_NAMES || candidates->count == CAPSYM_MAX_JIT_CANDIDATES)
    g_string_append (joined, " | …");
  return g_string_free (joined, FALSE);
}

static void
name_ambiguous (const CapsymResolveRequest *request, const CapsymJitTable *table)
{
  CapsymModule *module = request->module;
  guint n_timeouts = 0;

  for (guint i = 0; i < module->ranges->len; i++)
    {
      CapsymOffsetRange *range = &g_array_index (module->ranges, CapsymOffsetRange, i);
      const CapsymJitSymbol *newest
          = capsym_array_find_floor (table->symbols, range->start % table->size);
      const guint64 position = range->start % table->size - newest->offset;
      CapsymJitCandidates candidates;

      capsym_jit_table_list_candidates (table, newest, newest->address + position,
                                        range->start / table->size, &candidates);
      g_autofree char *name = join_names (request, &candidates, &n_timeouts);
      range->function = capsym_module_add_function (module, name, range->start - position,
                                                    newest->size, newest->address);
    }
}

static void
resolve (const CapsymResolveRequest *request)
{
  const CapsymJitModule *source = request->source;
  const CapsymJitTable *table = source->table;

  if (source->path == NULL)
    {
      const char *refusal = table != NULL ? table->refusal : NULL;
      capsym_module_set_problem (
          request->module,
          refusal != NULL ? CAPSYM_PROBLEM_JIT_REFUSED : CAPSYM_PROBLEM_NO_JIT_NAMES, refusal);
      return;
    }
  request->module->names_from = source->names_from;
  (source == &table->ambiguous ? name_ambiguous : name_functions) (request, table);
}

const CapsymResolver capsym_jit_resolver = {
  .new_state = new_state,
  .free_state = (GDestroyNotify)g_array_unref,
  .claim = claim,
  .identify = identify,
  .resolve = resolve,
};
