/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "resolve/embed/capsym-embed-module-private.h"

#include "base/capsym-io-private.h"

typedef struct
{
  char *name;
  GBytes *bytes;
} Excerpt;

static void
free_excerpt (gpointer data)
{
  Excerpt *excerpt = data;

  g_free (excerpt->name);
  g_bytes_unref (excerpt->bytes);
  g_free (excerpt);
}

static void
free_function (gpointer data)
{
  CapsymHotFunction *hot = data;

  g_clear_pointer (&hot->excerpts[CAPSYM_EXCERPT_SOURCE], g_bytes_unref);
  g_clear_pointer (&hot->excerpts[CAPSYM_EXCERPT_CODE], g_bytes_unref);
  g_free (hot);
}

static gboolean
is_mapped_file (const CapsymModuleJob *job)
{
  return job->resolver == &capsym_elf_resolver;
}

/* Without a build id, the excerpts of two files of one path could not be told apart. */
static gboolean
is_ambiguous (const CapsymModuleJobs *jobs, const CapsymModule *module)
{
  for (guint i = 0; module->build_id == NULL && i < jobs->jobs->len; i++)
    {
      const CapsymModule *other = ((const CapsymModuleJob *)jobs->jobs->pdata[i])->module;

      if (other != module && other->build_id == NULL && g_str_equal (other->path, module->path))
        return TRUE;
    }
  return FALSE;
}

static gboolean
may_have_excerpts (const CapsymModuleJob *job, const CapsymFunction *function)
{
  if (is_mapped_file (job))
    return job->module->verified != NULL && function->size > 0;
  return job->module->kind == CAPSYM_MODULE_JIT && job->module->lines->len > 0;
}

static int
compare_heat (gconstpointer a, gconstpointer b)
{
  return CAPSYM_COMPARE ((*(CapsymHotFunction *const *)b)->n_frames,
                         (*(CapsymHotFunction *const *)a)->n_frames);
}

/* Hottest first, by the stack frames that are in them. Functions that share an excerpt are one. */
static GPtrArray *
list_functions (const CapsymModuleJobs *jobs)
{
  GPtrArray *functions = g_ptr_array_new_with_free_func (free_function);
  g_autoptr (GHashTable) by_function = g_hash_table_new (NULL, NULL);
  g_autoptr (GHashTable) by_name = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (guint i = 0; i < jobs->pids->len; i++)
    {
      const CapsymPidAddresses *pid = &g_array_index (jobs->pids, CapsymPidAddresses, i);

      for (const CapsymSampledAddress *sampled = pid->addresses;
           sampled < pid->addresses + pid->n_addresses; sampled++)
        {
          if (!may_have_excerpts (sampled->region->job, sampled->function))
            continue;

          CapsymHotFunction *hot = g_hash_table_lookup (by_function, sampled->function);
          g_autofree char *name
              = hot == NULL ? capsym_excerpt_dup_name (CAPSYM_EXCERPT_SOURCE, sampled->function)
                            : NULL;

          if (hot == NULL && (hot = g_hash_table_lookup (by_name, name)) == NULL)
            {
              hot = g_memdup2 (&(CapsymHotFunction){ sampled->function }, sizeof *hot);
              g_ptr_array_add (functions, hot);
              g_hash_table_insert (by_name, g_steal_pointer (&name), hot);
            }
          g_hash_table_insert (by_function, (gpointer)sampled->function, hot);
          hot->n_frames += sampled->count;
        }
    }
  g_ptr_array_sort (functions, compare_heat);
  return functions;
}

/* Returns those of @functions that are within the budget for code. */
static GPtrArray *
choose_functions (const GPtrArray *functions)
{
  GPtrArray *chosen = g_ptr_array_new ();
  guint64 room = CAPSYM_MAX_EMBEDDED_CODE;

  for (guint i = 0; i < functions->len && chosen->len < CAPSYM_MAX_EMBEDDED_FUNCTIONS; i++)
    {
      const CapsymFunction *function = ((const CapsymHotFunction *)functions->pdata[i])->function;
      const guint64 size = function->module->kind == CAPSYM_MODULE_JIT ? 0 : function->size;

      if (size > room)
        continue;
      room -= size;
      g_ptr_array_add (chosen, functions->pdata[i]);
    }
  return chosen;
}

static void
embed_module (const CapsymModuleJobs *jobs, const CapsymModuleJob *job, const GPtrArray *chosen,
              gboolean is_live)
{
  const CapsymSymbolOptions *options = jobs->inputs->options;
  const GArray *all_mappings = jobs->symbol_index->mappings;
  g_autoptr (GPtrArray) functions = g_ptr_array_new ();
  g_autoptr (GArray) mappings = g_array_new (FALSE, FALSE, sizeof (CapsymMapping));
  CapsymEmbedModule module = { jobs, job, is_live, functions, mappings };

  for (guint i = 0; i < chosen->len; i++)
    if (((const CapsymHotFunction *)chosen->pdata[i])->function->module == job->module)
      g_ptr_array_add (functions, chosen->pdata[i]);
  if (functions->len == 0 || (is_mapped_file (job) && is_ambiguous (jobs, job->module)))
    return;
  for (guint i = 0; i < all_mappings->len; i++)
    if (g_array_index (all_mappings, CapsymMapping, i).module == job->module)
      g_array_append_val (mappings, g_array_index (all_mappings, CapsymMapping, i));

  if (!is_mapped_file (job) || capsym_embed_module_resolve (&module))
    {
      if (options->embeds_code && is_mapped_file (job))
        capsym_embed_module_add_code (&module);
      if (options->embeds_source)
        capsym_embed_module_add_source (&module);
    }
  g_clear_pointer (&module.whole, capsym_module_free);
  capsym_module_files_clear (&module.files);
}

/* Returns how many had no room. */
static guint
add_excerpts (GPtrArray *excerpts, const CapsymModuleJobs *jobs, const GPtrArray *chosen,
              CapsymExcerptKind kind, gsize room)
{
  guint n_left_out = 0, n_found = capsym_excerpt_count (jobs->inputs->capture, kind);

  for (guint i = 0; i < chosen->len; i++)
    {
      const CapsymHotFunction *hot = chosen->pdata[i];
      GBytes *bytes = hot->excerpts[kind];
      g_autofree char *name = capsym_excerpt_dup_name (kind, hot->function);

      if (bytes == NULL || capsym_capture_has_file (jobs->inputs->capture, name))
        continue;
      n_found++;

      GBytes *packed = g_bytes_get_size (bytes) <= MIN (room, CAPSYM_MAX_EXCERPT_SIZE)
                           ? capsym_gzip (bytes, NULL)
                           : NULL;

      if (packed == NULL)
        {
          n_left_out++;
          continue;
        }
      room -= g_bytes_get_size (bytes);
      g_ptr_array_add (excerpts, g_memdup2 (&(Excerpt){ g_strconcat (name, ".gz", NULL), packed },
                                            sizeof (Excerpt)));
    }
  if (n_found == 0)
    capsym_progress_warn (jobs->progress, "%s",
                          kind == CAPSYM_EXCERPT_SOURCE
                              ? _ ("No source was embedded; build the program with -g, and keep "
                                   "its source files at the paths where they were compiled")
                              : _ ("No machine code was embedded, because the files of the sampled "
                                   "programs are not available"));
  return n_left_out;
}

GPtrArray *
capsym_embed_collect (const CapsymModuleJobs *jobs, gboolean is_live)
{
  const CapsymSymbolOptions *options = jobs->inputs->options;

  if (!options->embeds_source && !options->embeds_code)
    return NULL;

  g_autoptr (GPtrArray) functions = list_functions (jobs);
  g_autoptr (GPtrArray) chosen = choose_functions (functions);
  GPtrArray *excerpts = g_ptr_array_new_with_free_func (free_excerpt);
  guint n_left_out = functions->len - chosen->len;

  for (guint i = 0;
       i < jobs->jobs->len && !g_cancellable_is_cancelled (jobs->progress->cancellable); i++)
    {
      capsym_progress_report (jobs->progress, _ ("Embedding source and code"),
                              (double)i / jobs->jobs->len);
      embed_module (jobs, jobs->jobs->pdata[i], chosen, is_live);
    }
  if (options->embeds_source)
    n_left_out
        += add_excerpts (excerpts, jobs, chosen, CAPSYM_EXCERPT_SOURCE, CAPSYM_MAX_EMBEDDED_SOURCE);
  if (options->embeds_code)
    n_left_out += add_excerpts (excerpts, jobs, chosen, CAPSYM_EXCERPT_CODE, G_MAXSIZE);
  if (n_left_out > 0)
    capsym_progress_warn (
        jobs->progress,
        g_dngettext (
            GETTEXT_PACKAGE,
            "%u function was not embedded, because the size limit of --embed was reached",
            "%u functions were not embedded, because the size limit of --embed was reached",
            n_left_out),
        n_left_out);
  return excerpts;
}

void
capsym_embed_write (const GPtrArray *excerpts, CapsymWriter *writer, gint64 time)
{
  for (guint i = 0; excerpts != NULL && i < excerpts->len; i++)
    {
      const Excerpt *excerpt = excerpts->pdata[i];

      capsym_writer_add_file (writer, time, excerpt->name, excerpt->bytes);
    }
}
