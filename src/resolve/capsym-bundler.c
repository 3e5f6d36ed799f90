#include "resolve/capsym-bundler-private.h"

#include "base/capsym-jobs-private.h"
#include "base/capsym-text-private.h"
#include "capture/capsym-capture-private.h"
#include "capture/capsym-writer-private.h"
#include "resolve/capsym-earlier-names-private.h"
#include "resolve/capsym-table-builder-private.h"

/* What both kinds of bundling start from: the capture's sites. */
typedef struct
{
  guint n_workers;
  CapsymProcessTable *processes;
  CapsymSymbolizer *older;
  CapsymFileLocator *file_locator;
  CapsymRegionLocator *region_locator;
  CapsymRange kernel_range;
  GArray *pids;
} Survey;

static void
survey_clear (Survey *survey)
{
  g_clear_pointer (&survey->pids, g_array_unref);
  g_clear_pointer (&survey->region_locator, capsym_region_locator_free);
  g_clear_pointer (&survey->file_locator, capsym_file_locator_free);
  g_clear_pointer (&survey->older, capsym_symbolizer_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Survey, survey_clear)

static gboolean
take_survey (Survey *survey, const CapsymBundleRequest *bundling, const CapsymSymbolIndex *known,
             GError **error)
{
  const CapsymSymbolOptions *options = bundling->options;

  survey->n_workers = capsym_jobs_count (options->jobs);
  survey->older = capsym_symbolizer_new (bundling->capture);
  survey->processes = survey->older->processes;
  survey->file_locator = capsym_file_locator_new (bundling->capture, survey->processes, options,
                                                  bundling->store, bundling->is_live);
  survey->region_locator = capsym_region_locator_new (&(CapsymRegionSources){
      survey->processes, survey->file_locator, bundling->kernel_inputs,
      bundling->live_kernel_states, known != NULL ? known : survey->older->index, known != NULL });
  survey->kernel_range = options->kernel_end > options->kernel_start
                             ? (CapsymRange){ options->kernel_start, options->kernel_end }
                         : known != NULL ? known->kernel_range
                                         : capsym_symbolizer_get_kernel_range (survey->older);
  survey->pids = capsym_sampled_addresses_scan (bundling->capture, survey->region_locator,
                                                survey->kernel_range, survey->n_workers,
                                                bundling->progress, error);
  return survey->pids != NULL;
}

void
capsym_bundle_summary_clear (CapsymBundleSummary *self)
{
  g_free (self->neediest_module);
  g_free (self->neediest_reason);
  *self = (CapsymBundleSummary){ 0 };
}

char *
capsym_bundle_summary_dup_text (const CapsymBundleSummary *summary)
{
  GString *line = g_string_new (NULL);
  g_string_printf (line,
                   g_dngettext (GETTEXT_PACKAGE, "%lu sample", "%lu samples", summary->n_samples),
                   (gulong)summary->n_samples);

  /* Rounded down, so that 100% means all. */
  const guint64 per_mille
      = summary->n_frames > 0 ? summary->n_named_frames * 1000 / summary->n_frames : 0;
  if (summary->n_frames > 0)
    g_string_append_printf (line, _ (", %.1f%% of frames named"), (double)per_mille / 10);
  if (summary->neediest_module != NULL)
    g_string_append_printf (line, _ ("; most in need of symbols is %s: %s"),
                            summary->neediest_module, summary->neediest_reason);
  return g_string_free (line, FALSE);
}

static void
summarize (CapsymBundleSummary *summary, const CapsymModuleJobs *jobs)
{
  const CapsymModuleJob *neediest = NULL;

  for (guint i = 0; i < jobs->jobs->len; i++)
    {
      const CapsymModuleJob *job = jobs->jobs->pdata[i];
      summary->n_frames += job->n_frames;
      summary->n_named_frames += job->n_named_frames;

      /* Symbols would not help where there is no module, and are not wanted where left out. */
      const gboolean needs_symbols = job->module->kind != CAPSYM_MODULE_UNKNOWN
                                     && job->module->problem != CAPSYM_PROBLEM_KERNEL_SKIPPED;
      if (needs_symbols
          && job->n_frames - job->n_named_frames
                 > (neediest != NULL ? neediest->n_frames - neediest->n_named_frames : 0))
        neediest = job;
    }
  if (neediest != NULL)
    {
      summary->neediest_module = capsym_text_dup_printable (neediest->module->path);
      summary->neediest_reason
          = capsym_problem_dup_reason (neediest->module->problem, neediest->module->problem_detail);
    }
}

static void
warn_about_kernel (const CapsymModuleJobs *jobs)
{
  const CapsymKernel *kernel = capsym_region_locator_peek_host_kernel (jobs->region_locator);

  if (kernel != NULL && capsym_kernel_get_doubt (kernel) != NULL)
    capsym_progress_warn (jobs->progress, "%s", capsym_kernel_get_doubt (kernel));
  for (guint i = 0; i < jobs->jobs->len; i++)
    {
      const CapsymModuleJob *job = jobs->jobs->pdata[i];
      const CapsymProblem problem = job->module->problem;
      if (job->n_named_frames > 0
          || (problem != CAPSYM_PROBLEM_KERNEL_HIDDEN && problem != CAPSYM_PROBLEM_OTHER_KERNEL))
        continue;

      g_autofree char *reason = capsym_problem_dup_reason (problem, NULL);
      capsym_progress_warn (jobs->progress, _ ("Kernel frames have no names: %s; %s"), reason,
                            capsym_problem_get_remedy (problem));
      return;
    }
}

/* Sysprof 45 and later look up a pid without such a frame as pid 0. */
static void
add_missing_process_frames (const CapsymBundleRequest *bundling,
                            const CapsymProcessTable *processes)
{
  const guint count = capsym_process_table_get_count (processes);

  for (guint first = 0, next = 0; first < count; first = next)
    {
      const gint32 pid = capsym_process_table_get (processes, first)->pid;
      const CapsymProcess *sampled = NULL;
      gboolean has_frames = pid == -1;

      for (; next < count && capsym_process_table_get (processes, next)->pid == pid; next++)
        {
          const CapsymProcess *process = capsym_process_table_get (processes, next);
          has_frames |= process->has_frames;
          if (capsym_process_table_is_sampled (processes, process))
            sampled = process;
        }
      if (has_frames || sampled == NULL)
        continue;

      const char *name = capsym_process_get_name (sampled, sampled->from);
      capsym_writer_add_process (bundling->writer,
                                 MAX (sampled->from, bundling->capture->begin_time), pid,
                                 name != NULL ? name : "");
    }
}

typedef struct
{
  const CapsymSymbolIndex *symbol_index;
  GBytes *bytes;
  GError *error;
} Packing;

static gpointer
pack_index (gpointer data)
{
  Packing *packing = data;
  packing->bytes = capsym_symbol_index_to_bytes (packing->symbol_index, &packing->error);
  return NULL;
}

static gboolean
write_symbols (const CapsymBundleRequest *bundling, Survey *survey,
               const CapsymSymbolIndex *symbol_index, GError **error)
{
  Packing packing = { symbol_index };
  GThread *packer
      = survey->n_workers > 1 ? g_thread_try_new ("capsym-pack", pack_index, &packing, NULL) : NULL;
  g_autoptr (CapsymSymbolTable) table
      = capsym_build_symbol_table (survey->pids, symbol_index, survey->n_workers);

  g_clear_pointer (&survey->pids, g_array_unref);
  g_autoptr (GBytes) blob
      = capsym_symbol_table_to_blob (table, capsym_writer_is_swapped (bundling->writer), error);
  if (packer != NULL)
    g_thread_join (packer);
  else
    pack_index (&packing);

  g_autoptr (GBytes) packed_index = packing.bytes;
  g_autoptr (GError) packing_error = packing.error;
  if (blob == NULL)
    return FALSE;
  if (packed_index == NULL)
    {
      g_propagate_error (error, g_steal_pointer (&packing_error));
      return FALSE;
    }

  add_missing_process_frames (bundling, survey->processes);
  capsym_writer_add_file (bundling->writer, bundling->capture->end_time, CAPSYM_SYMBOLS_FILE, blob);
  capsym_writer_add_file (bundling->writer, bundling->capture->end_time, CAPSYM_INDEX_FILE,
                          packed_index);
  return TRUE;
}

gboolean
capsym_bundle_symbols (const CapsymBundleRequest *bundling, CapsymBundleSummary *summary,
                       GError **error)
{
  g_auto (Survey) survey = { 0 };
  if (!take_survey (&survey, bundling, NULL, error))
    return FALSE;

  const gboolean has_older = capsym_symbolizer_is_bundled (survey.older);
  g_autoptr (CapsymSymbolIndex) symbol_index = capsym_symbol_index_new ();
  g_autoptr (CapsymModuleJobs) jobs = capsym_module_jobs_new (
      survey.pids, symbol_index, survey.region_locator, survey.file_locator, bundling->progress,
      has_older && survey.older->index == NULL);

  symbol_index->kernel_range = survey.kernel_range;
  capsym_module_jobs_resolve (jobs, survey.n_workers);
  if (g_cancellable_set_error_if_cancelled (bundling->progress->cancellable, error))
    return FALSE;
  if (has_older)
    capsym_keep_earlier_names (jobs, survey.older);
  capsym_module_jobs_finish (jobs, survey.n_workers);

  summary->n_samples = capsym_capture_get_n_samples (bundling->capture);
  summary->has_dropped_symbols = survey.older->warning != NULL;
  if (summary->has_dropped_symbols)
    capsym_progress_warn (bundling->progress, "%s", survey.older->warning);
  summarize (summary, jobs);
  warn_about_kernel (jobs);
  capsym_progress_report (bundling->progress, _ ("Writing symbols"), -1);
  return write_symbols (bundling, &survey, symbol_index, error);
}

gboolean
capsym_bundle_known_symbols (const CapsymBundleRequest *bundling, const CapsymSymbolIndex *known,
                             CapsymBundleSummary *summary, GError **error)
{
  g_auto (Survey) survey = { 0 };
  if (!take_survey (&survey, bundling, known, error))
    return FALSE;

  summary->n_samples = capsym_capture_get_n_samples (bundling->capture);
  for (guint i = 0; i < survey.pids->len; i++)
    {
      const CapsymPidAddresses *pid = &g_array_index (survey.pids, CapsymPidAddresses, i);
      for (guint n = 0; n < pid->n_addresses; n++)
        {
          CapsymSampledAddress *sampled = &pid->addresses[n];
          const CapsymMapping *mapping = sampled->region->previous;
          const guint64 target
              = capsym_address_get_target (capsym_sampled_address_get_address (sampled));
          const CapsymOffsetRange *range
              = mapping != NULL ? capsym_module_find_range (
                    mapping->module, capsym_mapping_get_offset (mapping, target))
                                : NULL;
          if (range == NULL)
            {
              g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                                   _ ("Cannot write the symbols: the captures’ times or addresses "
                                      "are out of range"));
              return FALSE;
            }
          sampled->function = range->function;
          summary->n_frames += sampled->count;
          summary->n_named_frames += range->function->is_named ? sampled->count : 0;
        }
    }
  return write_symbols (bundling, &survey, known, error);
}

static GArray *
list_kernel_symbols (const GArray *pids)
{
  GArray *symbols = g_array_new (FALSE, FALSE, sizeof (CapsymKernelSymbol));
  g_autoptr (GHashTable) seen = g_hash_table_new (NULL, NULL);

  for (guint i = 0; i < pids->len; i++)
    {
      const CapsymPidAddresses *pid = &g_array_index (pids, CapsymPidAddresses, i);
      for (guint n = 0; n < pid->n_addresses; n++)
        {
          const CapsymRegion *region = pid->addresses[n].region;
          CapsymKernelSymbol symbol;

          /* Code that the kernel announced has notes of its own. */
          if (region->type == CAPSYM_REGION_KERNEL && region->context == CAPSYM_CONTEXT_KERNEL
              && region->area->symbol == NULL
              && capsym_kernel_find_symbol (
                  region->kernel, region->area,
                  capsym_address_get_target (
                      capsym_sampled_address_get_address (&pid->addresses[n])),
                  &symbol)
              && g_hash_table_add (seen, (gpointer)symbol.name))
            g_array_append_val (symbols, symbol);
        }
    }
  return symbols;
}

gboolean
capsym_bundle_kernel_only (const CapsymBundleRequest *bundling, GError **error)
{
  g_auto (Survey) survey = { 0 };
  if (!take_survey (&survey, bundling, NULL, error))
    return FALSE;

  g_autoptr (GArray) symbols = list_kernel_symbols (survey.pids);
  g_autoptr (GBytes) bytes = capsym_kallsyms_format (symbols);

  add_missing_process_frames (bundling, survey.processes);
  if (g_bytes_get_size (bytes) > 0)
    capsym_writer_add_file (bundling->writer, bundling->capture->end_time, CAPSYM_KALLSYMS_FILE,
                            bytes);
  return TRUE;
}
