/* The resolver of code that a process generated: what its perf map or jitdumps describe, and any
 * other anonymous memory. CapsymJitSymbol explains the module offsets. */
#include "base/capsym-sort-private.h"

#include "resolve/capsym-demangle-private.h"
#include "resolve/capsym-resolver-private.h"
#include "resolve/jit/capsym-jit-load-private.h"

/* A region's data, and a module's source. */
typedef struct
{
  CapsymJitTable *table; /* of the process, or NULL if it has none */
  gboolean is_described; /* the table has the code's name */
} JitCode;

typedef struct
{
  gsize is_loaded;
  JitCode described;
  JitCode anonymous;
} ProcessCode;

/* All processes without a table share one module. */
static const JitCode without_table;

static void
clear_process_code (gpointer data)
{
  g_clear_pointer (&((ProcessCode *)data)->described.table, capsym_jit_table_free);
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
      CapsymJitTable *table = capsym_jit_load (inputs->file_locator, process);
      code->described = (JitCode){ table, TRUE };
      code->anonymous = (JitCode){ table, FALSE };
      g_once_init_leave (&code->is_loaded, TRUE);
    }
  return code;
}

static const CapsymJitSymbol *
find_symbol (const JitCode *code, guint64 address, gint64 time, CapsymSpan *span)
{
  return code->table != NULL
             ? capsym_timed_range_map_lookup (code->table->by_address, address, time, span)
             : NULL;
}

/* A forked child runs code that only its ancestors' files describe. */
static gboolean
locate_in_jit (GArray *processes, const CapsymResolverInputs *inputs, CapsymAddressQuery *query)
{
  const CapsymProcess *process = query->process;
  const CapsymMap *map = capsym_address_query_get_map (query);
  const JitCode *code = &get_code (processes, inputs, process)->described;
  const CapsymJitSymbol *symbol
      = find_symbol (code, query->address, query->time, &query->region.span);

  CapsymAncestorIter ancestors = capsym_process_iter_ancestors (process, CAPSYM_ANCESTORS_BY_FORK);
  while (symbol == NULL && map != NULL && map->pid != ancestors.at.process->pid
         && capsym_ancestor_iter_next (&ancestors))
    {
      CapsymSpan inherited = CAPSYM_SPAN_ALL;
      code = &get_code (processes, inputs, ancestors.at.process)->described;
      symbol = find_symbol (code, query->address, ancestors.at.time, &inherited);
      capsym_span_narrow_addresses (&query->region.span, inherited.start, inherited.last);
    }
  if (symbol == NULL)
    return FALSE;

  query->region.data = code;
  query->offset = query->address - symbol->address + symbol->offset;
  return TRUE;
}

static gboolean
claim (gpointer state, const CapsymResolverInputs *inputs, CapsymAddressQuery *query)
{
  if (query->process == NULL)
    return FALSE;

  /* A JIT's own files vouch for an address even where its map was not recorded. */
  const CapsymMap *map = capsym_address_query_get_map (query);
  const CapsymMapKind kind = query->map_kind;
  if (capsym_map_kind_may_hold_jit_code (kind) && locate_in_jit (state, inputs, query))
    return TRUE;
  if (map == NULL || kind != CAPSYM_MAP_ANONYMOUS)
    return FALSE;

  const JitCode *code = &get_code (state, inputs, query->process)->anonymous;
  query->region.data = code->table != NULL ? code : &without_table;
  return TRUE;
}

static CapsymModuleIdentity
identify (const CapsymResolverInputs *inputs, const CapsymRegion *region)
{
  const JitCode *code = region->data;

  return (CapsymModuleIdentity){ code, CAPSYM_MODULE_JIT,
                                 code->is_described ? code->table->path : CAPSYM_JIT_PATH,
                                 !code->is_described };
}

static void
resolve (const CapsymResolveRequest *request)
{
  const JitCode *code = request->source;
  CapsymModule *module = request->module;
  guint n_timeouts = 0;

  if (!code->is_described)
    {
      const char *refusal = code->table != NULL ? code->table->refusal : NULL;
      capsym_module_set_problem (
          module, refusal != NULL ? CAPSYM_PROBLEM_JIT_REFUSED : CAPSYM_PROBLEM_NO_JIT_NAMES,
          refusal);
      return;
    }

  module->names_from = code->table->source;
  for (guint i = 0; i < module->ranges->len; i++)
    {
      CapsymOffsetRange *range = &g_array_index (module->ranges, CapsymOffsetRange, i);
      const CapsymJitSymbol *symbol = capsym_array_find_floor (code->table->symbols, range->start);
      g_autofree char *name = request->options->demangle
                                  ? capsym_demangle (symbol->name, &n_timeouts)
                                  : g_strdup (symbol->name);
      range->function = capsym_module_add_function (module, name, symbol->offset, symbol->size,
                                                    symbol->address);
    }
}

const CapsymResolver capsym_jit_resolver = {
  .new_state = new_state,
  .free_state = (GDestroyNotify)g_array_unref,
  .claim = claim,
  .identify = identify,
  .resolve = resolve,
};
