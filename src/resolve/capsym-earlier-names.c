#include "resolve/capsym-earlier-names-private.h"

#include "resolve/capsym-demangle-private.h"

typedef struct
{
  const CapsymModuleJobs *jobs;
  CapsymSymbolizer *older;
  const CapsymModuleJob *job;
  gboolean older_file_is_surer;
  const char *adopted_from; /* the older module's source, once one of its names is taken */
  gboolean has_adopted_lines;
  guint n_demangle_timeouts;
} Adoption;

/* A stock table has one name for an address, however many things were there in turn. */
static gboolean
had_other_code (const CapsymPidAddresses *pid, guint index)
{
  const CapsymSampledAddress *sampled = &pid->addresses[index];

  for (guint other = MAX (index, 2) - 2; other < MIN (index + 3, pid->n_addresses); other++)
    if (pid->addresses[other].address == sampled->address
        && pid->addresses[other].region->job != sampled->region->job)
      return TRUE;
  return FALSE;
}

static gboolean
find_older (const Adoption *adoption, const CapsymSortItem *key, CapsymSymbolized *hit)
{
  const CapsymPidAddresses *pid
      = &g_array_index (adoption->jobs->pids, CapsymPidAddresses, key->value);
  const CapsymSampledAddress *sampled = &pid->addresses[key->extra];

  if (adoption->older->index != NULL ? sampled->region->previous == NULL
                                     : had_other_code (pid, key->extra))
    return FALSE;
  capsym_symbolizer_lookup (adoption->older, pid->pid, sampled->region->span.from,
                            capsym_sampled_address_get_address (sampled), hit);
  return TRUE;
}

static gboolean
is_same_symbol (Adoption *adoption, const CapsymFunction *older, const CapsymFunction *newer)
{
  g_autofree char *demangled_older = capsym_demangle (older->name, &adoption->n_demangle_timeouts);
  g_autofree char *demangled_newer = capsym_demangle (newer->name, &adoption->n_demangle_timeouts);
  return g_str_equal (demangled_older, demangled_newer);
}

static gboolean
is_better (Adoption *adoption, const CapsymFunction *older, const CapsymFunction *newer)
{
  if (older->is_named != newer->is_named)
    return older->is_named;

  /* An older placeholder may have had the file, and so the function's start and address. */
  if (!older->is_named)
    return adoption->job->previous != NULL && adoption->job->module->verified == NULL;

  /* Two programs may share a build id and differ in names; the file that was held had the truth. */
  return adoption->older_file_is_surer && older->vaddr == newer->vaddr
         && !is_same_symbol (adoption, older, newer);
}

static void
adopt_place (Adoption *adoption, CapsymOffsetRange *range, const CapsymSymbolized *hit)
{
  CapsymModule *module = adoption->job->module;

  if (is_better (adoption, hit->function, range->function))
    {
      CapsymFunction function = *hit->function;
      const guint64 into = hit->offset - function.offset;

      /* The two modules may count offsets from different places. */
      if (function.is_named || function.size > 0)
        function.offset = range->start - into;
      if (adoption->job->previous == NULL)
        function.vaddr = range->function->vaddr + (range->start - range->function->offset) - into;
      range->function = capsym_module_copy_function (module, &function);
      if (function.is_named)
        adoption->adopted_from = function.module->names_from;
    }
  if (range->line == NULL && hit->line != NULL && hit->function->vaddr == range->function->vaddr)
    {
      range->line = capsym_module_copy_line (module, hit->line);
      adoption->has_adopted_lines = TRUE;
    }
}

/* Stores only what the places use, in their order, so that bundling again changes nothing. */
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
adopt_description (const Adoption *adoption)
{
  CapsymModule *module = adoption->job->module;
  const CapsymModule *previous = adoption->job->previous;

  if (previous != NULL && module->verified == NULL
      && (previous->verified != NULL || previous->names_from != NULL))
    {
      module->build_id = capsym_module_intern (module, previous->build_id);
      module->architecture = capsym_module_intern (module, previous->architecture);
      module->verified = capsym_module_intern (module, previous->verified);
      module->lines_problem = capsym_module_intern (module, previous->lines_problem);
      capsym_module_set_problem (module, previous->problem, previous->problem_detail);
    }
  else if (adoption->older_file_is_surer)
    module->verified = CAPSYM_VERIFIED_HELD;

  if (previous != NULL && module->debug_file == NULL
      && (adoption->adopted_from != NULL || adoption->has_adopted_lines))
    module->debug_file = capsym_module_intern (module, previous->debug_file);
  if (adoption->adopted_from != NULL && (module->names_from == NULL || previous != NULL))
    module->names_from = capsym_module_intern (module, adoption->adopted_from);
  else if (module->names_from == NULL && previous != NULL)
    module->names_from = capsym_module_intern (module, previous->names_from);
}

static void
adopt_unit (const CapsymModuleJobs *jobs, CapsymSymbolizer *older, const CapsymModuleJob *job)
{
  const gboolean was_held
      = job->previous != NULL && g_strcmp0 (job->previous->verified, CAPSYM_VERIFIED_HELD) == 0;
  Adoption adoption
      = { jobs, older, job,
          was_held && g_strcmp0 (job->module->verified, CAPSYM_VERIFIED_SYSROOT) != 0 };
  CapsymOffsetRange *range = (CapsymOffsetRange *)job->module->ranges->data;

  for (guint i = 0; i < job->n_addresses; i++)
    {
      const gboolean is_first_at_offset = i == 0 || job->addresses[i].key != range->start;
      CapsymSymbolized hit;

      /* A detail says the same of an offset in every pid; a stock table may name it in only one. */
      range += i > 0 && is_first_at_offset;
      if ((job->previous != NULL ? is_first_at_offset : !range->function->is_named)
          && find_older (&adoption, &job->addresses[i], &hit))
        adopt_place (&adoption, range, &hit);
    }
  adopt_description (&adoption);
  drop_unused (job->module);
}

void
capsym_keep_earlier_names (CapsymModuleJobs *jobs, CapsymSymbolizer *older)
{
  for (guint i = 0; i < jobs->jobs->len; i++)
    {
      const CapsymModuleJob *job = jobs->jobs->pdata[i];
      if (job->region->type != CAPSYM_REGION_SKIPPED_KERNEL)
        adopt_unit (jobs, older, job);
    }
}
