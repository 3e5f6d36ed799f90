/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "resolve/capsym-previous-names-private.h"

#include "base/capsym-sort-private.h"
#include "process/capsym-shared-addresses-private.h"
#include "resolve/capsym-demangle-task-private.h"

typedef struct
{
  const CapsymModuleJobs *jobs;
  CapsymSymbolizer *previous;
  const CapsymSharedAddresses *shared; /* NULL unless the names are a stock table's */
  const CapsymModuleJob *job;
  gboolean trusts_previous_file; /* it was a held file, and the current one is not from a sysroot */
  const char *kept_names_from;   /* the previous module's `names_from`, once a name is kept */
  gboolean has_kept_lines;
  guint n_demangle_timeouts;
  struct
  {
    const CapsymPidAddresses *pid;
    guint64 address;
    gboolean had_other_code;
  } asked;               /* the last answer */
  GHashTable *demangled; /* by the addresses of the names */
} NameKeeper;

/* Whether several modules were at this address in turn. A stock symbol table has only one name for
 * it then, and does not say whose. */
static gboolean
had_other_code (NameKeeper *keeper, const CapsymPidAddresses *pid,
                const CapsymSampledAddress *sampled)
{
  if (keeper->asked.pid == pid && keeper->asked.address == sampled->address)
    return keeper->asked.had_other_code;

  gboolean found = capsym_shared_addresses_contain (keeper->shared, pid->pid, sampled->address);

  for (gsize i
       = capsym_count_up_to (pid->addresses, pid->n_addresses, sizeof *sampled, sampled->address);
       !found && i-- > 0 && pid->addresses[i].address == sampled->address;)
    found = pid->addresses[i].region->job != sampled->region->job;
  keeper->asked.pid = pid;
  keeper->asked.address = sampled->address;
  return keeper->asked.had_other_code = found;
}

static gboolean
find_previous (NameKeeper *keeper, const CapsymPidAddresses *pid,
               const CapsymSampledAddress *sampled, CapsymSymbolized *hit)
{
  if (keeper->previous->index != NULL ? sampled->region->previous == NULL
                                      : had_other_code (keeper, pid, sampled))
    return FALSE;
  capsym_symbolizer_lookup (keeper->previous, pid->pid, sampled->region->span.from,
                            capsym_sampled_address_get_address (sampled), hit);
  return TRUE;
}

/* Demangling is a call to a worker process, and a function has many addresses. */
static const char *
get_demangled (NameKeeper *keeper, const char *name)
{
  char *demangled = g_hash_table_lookup (keeper->demangled, name);

  if (demangled == NULL)
    {
      demangled = capsym_demangle_in_worker (keeper->jobs->inputs->workers, name,
                                             &keeper->n_demangle_timeouts);
      g_hash_table_insert (keeper->demangled, (gpointer)name, demangled);
    }
  return demangled;
}

static gboolean
is_same_symbol (NameKeeper *keeper, const CapsymFunction *previous, const CapsymFunction *current)
{
  return g_str_equal (previous->name, current->name)
         || g_str_equal (get_demangled (keeper, previous->name),
                         get_demangled (keeper, current->name));
}

static gboolean
is_better (NameKeeper *keeper, const CapsymFunction *previous, const CapsymFunction *current)
{
  if (previous->is_named != current->is_named)
    return previous->is_named;

  /* A previous placeholder that was made with the file at hand knows where its function starts. */
  if (!previous->is_named)
    return keeper->job->previous != NULL && keeper->job->module->verified == NULL;

  /* Two programs may share a build id and differ in names. The held file was the one that ran. */
  return keeper->trusts_previous_file && previous->vaddr == current->vaddr
         && !capsym_name_is_joined (current->name) && !is_same_symbol (keeper, previous, current);
}

static void
keep_for_range (NameKeeper *keeper, CapsymOffsetRange *range, const CapsymSymbolized *hit)
{
  CapsymModule *module = keeper->job->module;

  if (is_better (keeper, hit->function, range->function))
    {
      CapsymFunction function = *hit->function;
      const guint64 into = hit->offset - function.offset;

      /* The two modules may count offsets from different starts. */
      if (function.is_named || function.size > 0)
        function.offset = range->start - into;
      if (keeper->job->previous == NULL)
        function.vaddr = range->function->vaddr + (range->start - range->function->offset) - into;
      range->function = capsym_module_copy_function (module, &function);
      if (function.is_named)
        keeper->kept_names_from = function.module->names_from;
    }
  if (range->line == NULL && hit->line != NULL && hit->function->vaddr == range->function->vaddr)
    {
      range->line = capsym_module_copy_line (module, hit->line);
      keeper->has_kept_lines = TRUE;
    }
}

/* Stores only what the offset ranges use, in their order, so that bundling again changes
 * nothing. */
static void
drop_unused (CapsymModule *module)
{
  g_autoptr (GPtrArray) functions = g_steal_pointer (&module->functions);
  g_autoptr (GPtrArray) lines = g_steal_pointer (&module->lines);
  const CapsymFunction *before = NULL, *after = NULL;

  g_hash_table_remove_all (module->function_set);
  g_hash_table_remove_all (module->line_set);
  module->functions = g_ptr_array_new_with_free_func (g_free);
  module->lines = g_ptr_array_new_with_free_func (g_free);
  for (guint i = 0; i < module->ranges->len; i++)
    {
      CapsymOffsetRange *range = &g_array_index (module->ranges, CapsymOffsetRange, i);
      if (range->function != before)
        after = capsym_module_copy_function (module, range->function);
      before = range->function;
      range->function = after;
      range->line = capsym_module_copy_line (module, range->line);
    }
}

static void
keep_description (const NameKeeper *keeper)
{
  CapsymModule *module = keeper->job->module;
  const CapsymModule *previous = keeper->job->previous;

  if (previous != NULL && module->verified == NULL
      && (previous->verified != NULL || previous->names_from != NULL))
    {
      module->build_id = capsym_module_intern (module, previous->build_id);
      module->architecture = capsym_module_intern (module, previous->architecture);
      module->verified = capsym_module_intern (module, previous->verified);
      module->lines_problem = capsym_module_intern (module, previous->lines_problem);
      module->text_vaddr = previous->text_vaddr;

      /* What is wrong with a debug file that was just tried is the newer reason. */
      if (!capsym_problem_lacks_debug_file (module->problem))
        capsym_module_set_problem (module, previous->problem, previous->problem_detail);
    }
  else if (keeper->trusts_previous_file)
    module->verified = CAPSYM_VERIFIED_HELD;

  if (previous != NULL && module->debug_file == NULL
      && (keeper->kept_names_from != NULL || keeper->has_kept_lines))
    module->debug_file = capsym_module_intern (module, previous->debug_file);
  if (keeper->kept_names_from != NULL && (module->names_from == NULL || previous != NULL))
    module->names_from = capsym_module_intern (module, keeper->kept_names_from);
  else if (module->names_from == NULL && previous != NULL)
    module->names_from = capsym_module_intern (module, previous->names_from);
}

static void
keep_for_module (const CapsymModuleJobs *jobs, CapsymSymbolizer *previous,
                 const CapsymSharedAddresses *shared, const CapsymModuleJob *job)
{
  const gboolean was_held
      = job->previous != NULL && g_strcmp0 (job->previous->verified, CAPSYM_VERIFIED_HELD) == 0;
  NameKeeper keeper
      = { jobs, previous, shared, job,
          was_held && g_strcmp0 (job->module->verified, CAPSYM_VERIFIED_SYSROOT) != 0 };
  g_autofree guint8 *was_seen = g_new0 (guint8, job->module->ranges->len);
  g_autoptr (GHashTable) demangled = keeper.demangled
      = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  const guint32 *index = job->range_indexes;

  for (guint i = 0; i < job->runs->len; i++)
    {
      const CapsymAddressRun *run = &g_array_index (job->runs, CapsymAddressRun, i);

      for (guint n = 0; n < run->n_addresses; n++, index++)
        {
          CapsymOffsetRange *range
              = &g_array_index (job->module->ranges, CapsymOffsetRange, *index);
          CapsymSymbolized hit;

          /* A symbol index names an offset alike in every pid; a stock table may name it in only
           * one. */
          if ((job->previous != NULL ? !was_seen[*index] : !range->function->is_named)
              && find_previous (&keeper, run->pid, &run->addresses[n], &hit))
            keep_for_range (&keeper, range, &hit);
          was_seen[*index] = TRUE;
        }
    }
  keep_description (&keeper);
  drop_unused (job->module);
}

void
capsym_keep_previous_names (CapsymModuleJobs *jobs, CapsymSymbolizer *previous)
{
  g_autoptr (CapsymSharedAddresses) shared
      = previous->index == NULL ? capsym_shared_addresses_new (previous->capture) : NULL;

  for (guint i = 0; i < jobs->jobs->len; i++)
    {
      const CapsymModuleJob *job = jobs->jobs->pdata[i];
      if (job->module->problem != CAPSYM_PROBLEM_KERNEL_SKIPPED)
        keep_for_module (jobs, previous, shared, job);
    }
}
