/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "resolve/capsym-bundler-private.h"

#include "base/capsym-jobs-private.h"
#include "base/capsym-text-private.h"
#include "capture/capsym-capture-private.h"
#include "capture/capsym-note-private.h"
#include "capture/capsym-writer-private.h"
#include "process/capsym-name-history-private.h"
#include "resolve/capsym-previous-names-private.h"
#include "resolve/capsym-table-builder-private.h"
#include "resolve/embed/capsym-embed-private.h"
#include "resolve/kernel/capsym-kernel-resolver-private.h"

/* What every kind of bundling starts from: the capture's sampled addresses, with their regions. */
typedef struct
{
  guint n_workers;
  CapsymProcessTable *processes;
  CapsymSymbolizer *previous; /* the names that the capture came with */
  CapsymFileLocator *file_locator;
  CapsymResolverInputs inputs;
  CapsymRegionLocator *region_locator;
  CapsymRange kernel_range;
  GArray *pids; /* CapsymPidAddresses */
} AddressScan;

static void
clear_scan (AddressScan *scan)
{
  g_clear_pointer (&scan->pids, g_array_unref);
  g_clear_pointer (&scan->region_locator, capsym_region_locator_free);
  g_clear_pointer (&scan->inputs.workers, capsym_worker_pool_free);
  g_clear_pointer (&scan->file_locator, capsym_file_locator_free);
  g_clear_pointer (&scan->previous, capsym_symbolizer_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (AddressScan, clear_scan)

static gboolean
scan_addresses (AddressScan *scan, const CapsymBundleRequest *request,
                const CapsymSymbolIndex *known, GError **error)
{
  const CapsymSymbolOptions *options = request->options;

  scan->n_workers = capsym_jobs_count (options->jobs);
  scan->previous = capsym_symbolizer_new (request->capture);
  scan->processes = scan->previous->processes;
  scan->file_locator = capsym_file_locator_new (request->capture, scan->processes, options,
                                                request->store, request->is_live);
  scan->inputs = (CapsymResolverInputs){
    .capture = request->capture,
    .options = options,
    .processes = scan->processes,
    .file_locator = scan->file_locator,
    .kernel_inputs = request->kernel_inputs,
    .workers = capsym_worker_pool_new (),
    .live_kernel_states = request->live_kernel_states,
    .previous = known != NULL ? known : scan->previous->index,
    .uses_only_previous = known != NULL,
    .name_cache = request->name_cache,
  };
  scan->region_locator = capsym_region_locator_new (&scan->inputs);
  scan->kernel_range = options->kernel_end > options->kernel_start
                           ? (CapsymRange){ options->kernel_start, options->kernel_end }
                       : known != NULL ? known->kernel_range
                                       : capsym_symbolizer_get_kernel_range (scan->previous);
  scan->pids = capsym_sampled_addresses_scan (request->capture, request->early_stacks,
                                              scan->region_locator, scan->kernel_range,
                                              scan->n_workers, request->progress, error);
  return scan->pids != NULL;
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

  if (summary->n_samples == 0 && summary->n_other_samples > 0)
    g_string_append_printf (line, _ (" of the first event and %lu of others"),
                            (gulong)summary->n_other_samples);

  /* Rounded down, so that 100% means all. */
  const guint64 per_mille
      = summary->n_frames > 0 ? summary->n_named_frames * 1000 / summary->n_frames : 0;
  if (summary->n_frames > 0)
    g_string_append_printf (line, _ (", %.1f%% of frames named"), (double)per_mille / 10);
  if (summary->neediest_module != NULL)
    g_string_append_printf (line, _ ("; the module with the most unnamed frames is %s: %s"),
                            summary->neediest_module, summary->neediest_reason);
  return g_string_free (line, FALSE);
}

static void
count_samples (CapsymBundleSummary *summary, CapsymCapture *capture)
{
  summary->n_samples = capsym_capture_get_n_samples (capture);
  summary->n_other_samples = capture->n_frames[CAPSYM_FRAME_EXTRA_SAMPLE];
}

static void
summarize (CapsymBundleSummary *summary, const CapsymModuleJobs *jobs)
{
  const CapsymModuleJob *neediest = NULL;

  for (guint i = 0; i < jobs->jobs->len; i++)
    {
      const CapsymModuleJob *job = jobs->jobs->pdata[i];
      if (job->module->kind == CAPSYM_MODULE_DATA)
        continue;
      summary->n_frames += job->n_frames;
      summary->n_named_frames += job->n_named_frames;

      /* No symbols can name an unmapped address, and a kernel that the user skipped needs none. */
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
  for (guint i = 0; i < jobs->jobs->len; i++)
    {
      const CapsymModuleJob *job = jobs->jobs->pdata[i];
      const CapsymProblem problem = job->module->problem;
      if (job->n_named_frames > 0 || job->module->kind == CAPSYM_MODULE_DATA
          || (problem != CAPSYM_PROBLEM_KERNEL_HIDDEN && problem != CAPSYM_PROBLEM_OTHER_KERNEL))
        continue;

      g_autofree char *reason = capsym_problem_dup_reason (problem, NULL);
      capsym_progress_warn (jobs->progress, _ ("Kernel frames have no names: %s; %s"), reason,
                            capsym_problem_get_remedy (problem));
      return;
    }
}

/* Sysprof 45 and later look up a pid that has no process, map or exit frame as pid 0. No Sysprof
 * follows a fork to a name. */
static void
add_missing_process_frames (const CapsymBundleRequest *request, const CapsymProcessTable *processes)
{
  const guint count = capsym_process_table_get_count (processes);

  for (guint first = 0, next = 0; first < count; first = next)
    {
      const gint32 pid = capsym_process_table_get (processes, first)->pid;
      const CapsymProcess *sampled = NULL;
      gboolean has_frames = FALSE, has_process_frame = pid == -1;

      for (; next < count && capsym_process_table_get (processes, next)->pid == pid; next++)
        {
          const CapsymProcess *process = capsym_process_table_get (processes, next);
          has_frames |= process->has_frames;
          has_process_frame |= process->command_line != NULL;
          if (capsym_process_table_is_sampled (processes, process))
            sampled = process;
        }
      if (has_process_frame || sampled == NULL)
        continue;

      const char *name = capsym_process_get_name (sampled, sampled->from);
      const gint64 time = MAX (sampled->from, request->capture->begin_time);
      g_autofree char *read_back = name != NULL ? capsym_command_line_dup_name (name) : NULL;

      if (name != NULL || !has_frames)
        capsym_writer_add_process (request->writer, time, pid, name != NULL ? name : "");
      if (g_strcmp0 (name, read_back) != 0)
        capsym_note_write_thread (request->writer, time, pid, pid, name);
    }
}

typedef struct
{
  const CapsymSymbolIndex *symbol_index;
  GBytes *bytes;
  GError *error;
} IndexPacker;

static gpointer
pack_index (gpointer data)
{
  IndexPacker *packer = data;
  packer->bytes = capsym_symbol_index_to_bytes (packer->symbol_index, &packer->error);
  return NULL;
}

static gboolean
write_symbols (const CapsymBundleRequest *request, AddressScan *scan,
               const CapsymSymbolIndex *symbol_index, GError **error)
{
  IndexPacker packer = { symbol_index };
  GThread *thread
      = scan->n_workers > 1 ? g_thread_try_new ("capsym-pack", pack_index, &packer, NULL) : NULL;
  g_autoptr (GBytes) blob = capsym_build_symbol_table (
      scan->pids, symbol_index, scan->n_workers, capsym_writer_is_swapped (request->writer), error);

  g_clear_pointer (&scan->pids, g_array_unref);
  if (thread != NULL)
    g_thread_join (thread);
  else
    pack_index (&packer);

  g_autoptr (GBytes) packed_index = packer.bytes;
  g_autoptr (GError) index_error = packer.error;
  if (blob == NULL)
    return FALSE;
  if (packed_index == NULL)
    {
      g_propagate_error (error, g_steal_pointer (&index_error));
      return FALSE;
    }

  add_missing_process_frames (request, scan->processes);

  /* Sysprof 45 and later warn of a capture without one. */
  if (!capsym_capture_has_file (request->capture, CAPSYM_KALLSYMS_FILE))
    {
      g_autoptr (GBytes) blank = g_bytes_new_static ("\n", 1);
      capsym_writer_add_file (request->writer, request->capture->end_time, CAPSYM_KALLSYMS_FILE,
                              blank);
    }
  capsym_writer_add_file (request->writer, request->capture->end_time, CAPSYM_SYMBOLS_FILE, blob);
  capsym_writer_add_file (request->writer, request->capture->end_time, CAPSYM_INDEX_FILE,
                          packed_index);
  return TRUE;
}

gboolean
capsym_bundle_symbols (const CapsymBundleRequest *request, CapsymBundleSummary *summary,
                       GError **error)
{
  g_auto (AddressScan) scan = { 0 };
  if (!scan_addresses (&scan, request, NULL, error))
    return FALSE;

  const gboolean has_previous = capsym_symbolizer_is_bundled (scan.previous);
  g_autoptr (CapsymSymbolIndex) symbol_index = capsym_symbol_index_new ();
  g_autoptr (CapsymModuleJobs) jobs
      = capsym_module_jobs_new (scan.pids, symbol_index, &scan.inputs, request->progress,
                                has_previous && scan.previous->index == NULL);

  symbol_index->kernel_range = scan.kernel_range;
  capsym_module_jobs_resolve (jobs, scan.n_workers);
  if (g_cancellable_set_error_if_cancelled (request->progress->cancellable, error))
    return FALSE;
  if (has_previous)
    capsym_keep_previous_names (jobs, scan.previous);
  capsym_module_jobs_finish (jobs, scan.n_workers);

  count_samples (summary, request->capture);
  summary->has_dropped_symbols = scan.previous->warning != NULL;
  if (summary->has_dropped_symbols)
    capsym_progress_warn (request->progress, "%s", scan.previous->warning);
  summarize (summary, jobs);
  capsym_region_locator_warn (scan.region_locator, request->progress);
  warn_about_kernel (jobs);

  g_autoptr (GPtrArray) excerpts = capsym_embed_collect (jobs, request->is_live);
  g_autofree char *unconfined = capsym_worker_dup_warning ();

  if (unconfined != NULL)
    capsym_progress_warn (request->progress, "%s", unconfined);

  capsym_progress_report (request->progress, _ ("Writing symbols"), -1);
  if (g_cancellable_set_error_if_cancelled (request->progress->cancellable, error)
      || !write_symbols (request, &scan, symbol_index, error))
    return FALSE;
  capsym_embed_write (excerpts, request->writer, request->capture->end_time);
  return TRUE;
}

gboolean
capsym_bundle_known_symbols (const CapsymBundleRequest *request, const CapsymSymbolIndex *known,
                             CapsymBundleSummary *summary, GError **error)
{
  g_auto (AddressScan) scan = { 0 };
  if (!scan_addresses (&scan, request, known, error))
    return FALSE;

  count_samples (summary, request->capture);
  for (guint i = 0; i < scan.pids->len; i++)
    {
      const CapsymPidAddresses *pid = &g_array_index (scan.pids, CapsymPidAddresses, i);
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
          if (capsym_context_is_data (sampled->region->context))
            continue;
          summary->n_frames += sampled->count;
          summary->n_named_frames += range->function->is_named ? sampled->count : 0;
        }
    }
  return write_symbols (request, &scan, known, error);
}

gboolean
capsym_bundle_kernel_only (const CapsymBundleRequest *request, GError **error)
{
  g_auto (AddressScan) scan = { 0 };
  if (!scan_addresses (&scan, request, NULL, error))
    return FALSE;

  g_autoptr (GBytes) bytes = capsym_kernel_format_sampled_symbols (scan.pids);

  add_missing_process_frames (request, scan.processes);
  if (g_bytes_get_size (bytes) > 0)
    capsym_writer_add_file (request->writer, request->capture->end_time, CAPSYM_KALLSYMS_FILE,
                            bytes);
  return TRUE;
}
