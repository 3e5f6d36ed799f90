/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "profile/capsym-module-stats-private.h"

#include "base/capsym-jobs-private.h"

typedef struct
{
  CapsymStackNamer namer;
  GArray *counts; /* guint64, by location */
} Worker;

void
capsym_module_stats_clear (CapsymModuleStats *self)
{
  g_clear_pointer (&self->modules, g_array_unref);
}

static void
count_stacks (const CapsymSample *samples, guint n_samples, guint index, gpointer workers)
{
  Worker *worker = (Worker *)workers + index;
  CapsymInternerKey stacks[CAPSYM_SAMPLE_BATCH_SIZE];

  capsym_stack_namer_read (&worker->namer, samples, n_samples, stacks);

  if (worker->counts->len < worker->namer.locations.n_keys)
    g_array_set_size (worker->counts, worker->namer.locations.n_keys);
  for (guint i = 0; i < n_samples; i++)
    for (gsize j = 0; j < stacks[i].size / sizeof (guint32); j++)
      g_array_index (worker->counts, guint64, ((const guint32 *)stacks[i].key)[j])++;
}

static CapsymModuleCount *
find_count (CapsymModuleStats *self, GHashTable *indices, const CapsymModule *module)
{
  g_autofree char *key = g_strdup_printf (
      "%d %s %s %s", module->kind, module->build_id != NULL ? module->build_id : "",
      module->verified != NULL && module->kind == CAPSYM_MODULE_USER ? "found" : "", module->path);
  guint index = GPOINTER_TO_UINT (g_hash_table_lookup (indices, key));

  if (index == 0)
    {
      index = g_array_append_vals (self->modules, &(CapsymModuleCount){ .module = module }, 1)->len;
      g_hash_table_insert (indices, g_steal_pointer (&key), GUINT_TO_POINTER (index));
    }
  return &g_array_index (self->modules, CapsymModuleCount, index - 1);
}

static int
compare_counts (gconstpointer a, gconstpointer b)
{
  const CapsymModuleCount *left = a, *right = b;
  return left->n_frames != right->n_frames ? CAPSYM_COMPARE (right->n_frames, left->n_frames)
                                           : strcmp (left->module->path, right->module->path);
}

/* Threads meet modules in no fixed order, so the choice among equals must not depend on it. */
static gboolean
is_better_example (const CapsymModule *module, const CapsymModule *other)
{
  const gboolean has_problem = module->problem != CAPSYM_PROBLEM_NONE;
  return has_problem != (other->problem != CAPSYM_PROBLEM_NONE) ? has_problem
                                                                : module->index < other->index;
}

static void
add_counts (CapsymModuleStats *self, GHashTable *indices, const Worker *worker)
{
  for (guint i = 0; i < worker->counts->len; i++)
    {
      const CapsymLocation *location = capsym_interner_get (&worker->namer.locations, i);
      const CapsymModule *module = location->function->module;
      CapsymModuleCount *count = find_count (self, indices, module);
      const guint64 n_frames = g_array_index (worker->counts, guint64, i),
                    n_named = location->function->is_named ? n_frames : 0;

      if (is_better_example (module, count->module))
        count->module = module;
      count->n_frames += n_frames;
      count->n_named_frames += n_named;
      count->n_frames_with_lines += location->line != NULL ? n_frames : 0;
      self->n_frames += n_frames;
      self->n_named_frames += n_named;
      self->n_frames_by_kind[module->kind] += n_frames;
    }
}

gboolean
capsym_module_stats_count (CapsymModuleStats *self, CapsymSymbolizer *symbolizer,
                           GCancellable *cancellable, GError **error)
{
  const guint n_workers = capsym_jobs_count (0);
  g_autofree Worker *workers = g_new (Worker, n_workers);
  g_autoptr (GHashTable) indices = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  *self = (CapsymModuleStats){ .modules = g_array_new (FALSE, FALSE, sizeof (CapsymModuleCount)) };
  for (guint i = 0; i < n_workers; i++)
    {
      capsym_stack_namer_init (&workers[i].namer, symbolizer, CAPSYM_DETAIL_LINE);
      workers[i].counts = g_array_new (FALSE, TRUE, sizeof (guint64));
    }

  const gboolean is_read
      = capsym_capture_foreach_samples (symbolizer->capture, n_workers, count_stacks, workers,
                                        &(CapsymProgress){ .cancellable = cancellable }, error);
  for (guint i = 0; i < n_workers; i++)
    {
      add_counts (self, indices, &workers[i]);
      capsym_stack_namer_clear (&workers[i].namer);
      g_array_unref (workers[i].counts);
    }
  g_array_sort (self->modules, compare_counts);
  return is_read;
}

char *
capsym_module_count_dup_reason (const CapsymModuleCount *count)
{
  return count->n_named_frames < count->n_frames
             ? capsym_problem_dup_reason (count->module->problem, count->module->problem_detail)
             : NULL;
}

const char *
capsym_module_count_get_remedy (const CapsymModuleCount *count)
{
  return count->n_named_frames < count->n_frames
             ? capsym_problem_get_remedy (count->module->problem)
             : NULL;
}

const char *
capsym_keyword_describe (const char *keyword)
{
  static const char *const texts[][2] = {
    { "held", N_ ("opened during the recording, so it is the file that ran") },
    { "build-id", N_ ("matched by build ID") },
    { "sysroot", N_ ("taken from the sysroot, not verified") },
    { "inode", N_ ("matched by inode and modification time") },
    { "same-boot", N_ ("read on the recorded machine, with no reboot since the recording") },
    { "given", N_ ("given by the user") },
    { "embedded", N_ ("embedded in the capture") },
    { "user", N_ ("user") },
    { "jit", N_ ("JIT") },
    { "kernel", N_ ("kernel") },
    { "module", N_ ("module") },
    { "bpf", N_ ("BPF") },
    { "guest", N_ ("guest") },
    { "unknown", N_ ("unknown code") },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (texts); i++)
    if (g_str_equal (keyword, texts[i][0]))
      return _ (texts[i][1]);
  return keyword;
}
