/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "edit/capsym-merge-private.h"

#include "base/capsym-io-private.h"
#include "capture/capsym-note-private.h"
#include "capture/capsym-replace-private.h"
#include "edit/capsym-merge-plan-private.h"
#include "edit/capsym-symbol-merger-private.h"
#include "symbols/capsym-excerpt-private.h"
#include "symbols/capsym-kallsyms-private.h"

/* A pid or tid that an earlier input has used gets a multiple of this added. The old id can still
 * be read off it, and it is higher than any that Linux gives out. */
#define ID_STEP 10000000

/* When the multiples have run out, ids are handed out from here up. */
#define FIRST_SPARE_ID 5000000

typedef struct
{
  const CapsymMergeRequest *request;
  CapsymMergePlan plan;
  CapsymWriter *writer;
  CapsymSymbolMerger *symbols;
  GHashTable *taken_ids;
  GHashTable *new_ids; /* from the current input's ids to those in the result */
  gint32 spare_id;
  GHashTable *file_names;
  gboolean has_dropped_excerpts;
} Merge;

static void
merge_clear (Merge *self)
{
  g_clear_pointer (&self->symbols, capsym_symbol_merger_free);
  g_clear_object (&self->writer);
  capsym_merge_plan_clear (&self->plan);
  g_hash_table_unref (self->taken_ids);
  g_hash_table_unref (self->new_ids);
  g_hash_table_unref (self->file_names);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Merge, merge_clear)

/* Pids and tids share one numbering, since stock fork frames hold both. */
static gint32
renumber (gint32 id, gpointer data)
{
  Merge *self = data;
  gint32 new_id
      = id > 0 ? GPOINTER_TO_INT (g_hash_table_lookup (self->new_ids, GINT_TO_POINTER (id))) : id;
  if (new_id != 0 || id == 0)
    return new_id;

  for (new_id = id; new_id < G_MAXINT32 - ID_STEP
                    && g_hash_table_contains (self->taken_ids, GINT_TO_POINTER (new_id));)
    new_id += ID_STEP;
  while (!g_hash_table_add (self->taken_ids, GINT_TO_POINTER (new_id)))
    new_id = self->spare_id++;
  g_hash_table_insert (self->new_ids, GINT_TO_POINTER (id), GINT_TO_POINTER (new_id));
  return new_id;
}

/* Sysprof would take one input's kernel symbols for all, and join the files of one name. */
static char *
rename_file (const char *path, gpointer data)
{
  Merge *self = data;

  /* Another input may have another build at the same path. */
  if (capsym_excerpt_name_lacks_build_id (path))
    {
      if (!self->has_dropped_excerpts)
        capsym_progress_warn (self->request->progress,
                              _ ("The merged capture leaves out the embedded source and code of "
                                 "scripts, and of programs without a build ID"));
      self->has_dropped_excerpts = TRUE;
      return NULL;
    }

  const char *number = g_str_has_prefix (path, "/proc/") ? path + strlen ("/proc/") : "";
  char *rest;
  const gint64 pid = g_ascii_strtoll (number, &rest, 10);
  g_autofree char *new_path
      = pid > 0 && pid <= G_MAXINT32 && *rest == '/'
            ? g_strdup_printf ("/proc/%d%s", renumber ((gint32)pid, self), rest)
            : g_strdup (path);
  char *plain = g_strndup (
      new_path, strlen (new_path) - (g_str_has_suffix (new_path, ".gz") ? strlen (".gz") : 0));
  const gboolean is_of_kernel
      = g_str_equal (plain, CAPSYM_KALLSYMS_FILE) || g_str_equal (plain, "/proc/modules");

  return g_hash_table_add (self->file_names, plain) && !is_of_kernel ? g_steal_pointer (&new_path)
                                                                     : NULL;
}

static gboolean
is_unwanted (const Merge *self, const CapsymFrame *frame)
{
  return (self->request->user_only || !self->plan.is_one_boot)
         && (capsym_note_is (frame, CAPSYM_NOTE_KERNEL_MAP)
             || capsym_note_is (frame, CAPSYM_NOTE_KERNEL_SYMBOL));
}

static void
warn_about_input (CapsymProgress *progress, const CapsymMergeInput *input)
{
  const gulong n_left_out = input->n_left_out;
  g_autofree char *damage = capsym_capture_dup_damage_warning (input->capture);

  if (damage != NULL)
    capsym_progress_warn (progress, "%s", damage);
  for (guint i = 0; i < input->capture->event_table.warnings->len; i++)
    capsym_progress_warn (progress, "%s: %s", input->name,
                          (const char *)input->capture->event_table.warnings->pdata[i]);
  if (n_left_out > 0)
    capsym_progress_warn (
        progress,
        g_dngettext (GETTEXT_PACKAGE, "“%s” has %lu unreadable record, which is left out",
                     "“%s” has %lu unreadable records, which are left out", n_left_out),
        input->name, n_left_out);
  if (input->symbolizer->warning != NULL)
    capsym_progress_warn (progress, "%s: %s", input->name, input->symbolizer->warning);
  else if (!capsym_symbolizer_is_bundled (input->symbolizer)
           && g_hash_table_size (input->capture->threads) > 0)
    capsym_progress_warn (
        progress,
        _ ("“%s” has no symbols; run “capsym bundle” on it first, on the machine that recorded it"),
        input->name);
}

static gboolean
copy_block (Merge *self, const CapsymCapture *capture, guint block, CapsymFrameCopier *copier,
            gulong *n_left_out, GError **error)
{
  g_auto (CapsymFrameReader) reader = { 0 };
  CapsymFrame frame;

  capsym_capture_read_block (capture, block, &reader);
  while (capsym_frame_reader_next (&reader, &frame))
    {
      CapsymSample sample;
      const gboolean is_sample = capsym_sample_init (&sample, &capture->event_table, &frame);
      guint event_id;

      if (is_sample && capsym_event_merger_find_id (&self->plan.events, sample.event, &event_id))
        capsym_frame_copier_add_sample (copier, &sample, event_id);
      else if (!is_unwanted (self, &frame))
        *n_left_out += !capsym_frame_copier_add (copier, &frame);
      if (is_sample)
        capsym_symbol_merger_add_sample (self->symbols, &sample, renumber (sample.pid, self));
    }
  return capsym_capture_check_reader (capture, &reader, error)
         && capsym_writer_flush (self->writer, error)
         && !g_cancellable_set_error_if_cancelled (self->request->progress->cancellable, error);
}

static gboolean
add_input (Merge *self, guint index, GError **error)
{
  CapsymMergeInput *input = &g_array_index (self->plan.inputs, CapsymMergeInput, index);
  const guint n_blocks = capsym_capture_get_n_blocks (input->capture);
  g_autoptr (CapsymFrameCopier) copier = capsym_frame_copier_new (
      self->writer, &(CapsymFrameCopierOptions){ input->capture->swap, input->time_shift_ns,
                                                 renumber, rename_file, self });

  g_hash_table_remove_all (self->new_ids);
  capsym_symbol_merger_begin_input (
      self->symbols, &(CapsymSymbolMergerInput){ input->name, input->symbolizer, input->first_time,
                                                 input->last_time, input->time_shift_ns, copier });
  for (guint block = 0; block < n_blocks; block++)
    {
      capsym_progress_report (self->request->progress, _ ("Merging"),
                              (index + (double)block / n_blocks) / self->plan.inputs->len);
      if (!copy_block (self, input->capture, block, copier, &input->n_left_out, error))
        return FALSE;
    }
  warn_about_input (self->request->progress, input);
  return TRUE;
}

static gboolean
write_symbols (Merge *self, CapsymBundleSummary *summary, GError **error)
{
  CapsymProgress *progress = self->request->progress;
  g_autoptr (CapsymSymbolIndex) symbol_index = capsym_symbol_merger_finish (self->symbols, error);
  g_autoptr (CapsymCapture) capture
      = symbol_index != NULL
            ? capsym_writer_dup_capture (self->writer, progress->cancellable, error)
            : NULL;

  return capture != NULL
         && capsym_bundle_known_symbols (&(CapsymBundleRequest){ capture, self->writer,
                                                                 &(CapsymSymbolOptions){ 0 },
                                                                 .progress = progress },
                                         symbol_index, summary, error)
         && capsym_writer_flush (self->writer, error);
}

static gboolean
publish (Merge *self, const char *path, GError **error)
{
  for (guint i = 0; i < self->plan.inputs->len; i++)
    {
      const CapsymMergeInput *input = &g_array_index (self->plan.inputs, CapsymMergeInput, i);
      const gboolean is_lossy = input->n_left_out > 0 || input->symbolizer->warning != NULL;
      g_autofree char *warning = NULL;

      if (!capsym_path_is_file (path, &input->capture->status))
        continue;
      if (!capsym_replace_capture (self->request->output, input->capture, is_lossy, &warning,
                                   error))
        return FALSE;
      if (warning != NULL)
        capsym_progress_warn (self->request->progress, "%s", warning);
      return TRUE;
    }
  return capsym_output_publish (self->request->output, g_file_test (path, G_FILE_TEST_EXISTS),
                                error);
}

gboolean
capsym_merge (const CapsymMergeRequest *request, int fd, const char *name,
              CapsymBundleSummary *summary, GError **error)
{
  g_auto (Merge) self
      = { request, .taken_ids = g_hash_table_new (NULL, NULL),
          .new_ids = g_hash_table_new (NULL, NULL), .spare_id = FIRST_SPARE_ID,
          .file_names = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL) };

  if (!capsym_merge_plan_init (&self.plan, request->paths, request->progress->cancellable, error)
      || (self.writer = capsym_merge_plan_start_writer (&self.plan, fd, name, error)) == NULL)
    return FALSE;

  self.symbols = capsym_symbol_merger_new (self.plan.kernel_range, request->user_only,
                                           self.plan.is_one_kernel);
  for (guint i = 0; i < self.plan.inputs->len; i++)
    if (!add_input (&self, i, error))
      return FALSE;
  if (self.plan.events.splits_first_events)
    capsym_progress_warn (
        request->progress,
        _ ("The captures sampled different events, which stay separate; Sysprof and reports show "
           "%s, and “capsym report --event” shows another"),
        g_array_index (self.plan.events.events, CapsymMergedEvent, 0).first->name);
  return write_symbols (&self, summary, error)
         && (request->output == NULL || publish (&self, name, error));
}
