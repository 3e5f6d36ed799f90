/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "resolve/elf/capsym-elf-job-private.h"

#include "files/capsym-file-message-private.h"
#include "resolve/elf/capsym-folded-code-private.h"
#include "symbols/capsym-symbol-index-private.h"

static void
clear_job (CapsymElfJob *job)
{
  g_clear_pointer (&job->addresses, g_array_unref);
  g_clear_pointer (&job->folded, g_hash_table_unref);
  g_clear_pointer (&job->module, capsym_module_free);
  g_clear_pointer (&job->previous, capsym_module_free);
  g_clear_pointer (&job->code, capsym_elf_free);
  g_clear_pointer (&job->debug, capsym_elf_free);
  g_clear_pointer (&job->shared, capsym_elf_free);
  g_free (job->miss.path);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CapsymElfJob, clear_job)

static void
read_settings (CapsymElfJob *job, GVariant *settings)
{
  const char *path, *miss_path;
  guint32 kind, miss_problem;
  guint64 text_vaddr;

  g_variant_get (settings, "(u^&aytbbbuu^&ay)", &kind, &path, &text_vaddr, &job->is_vdso,
                 &job->wants_lines, &job->demangles, &job->n_threads, &miss_problem, &miss_path);
  job->module = capsym_module_new (kind, path);
  job->module->text_vaddr = text_vaddr;
  job->miss = (CapsymDebugMiss){ miss_problem, *miss_path != '\0' ? g_strdup (miss_path) : NULL };
}

static void
read_addresses (CapsymElfJob *job, GVariant *pairs)
{
  gsize count;
  const guint64 (*pair)[2] = g_variant_get_fixed_array (pairs, &count, sizeof *pair);
  GArray *ranges = g_array_set_size (job->module->ranges, count);
  gboolean is_sorted = TRUE;

  job->addresses = g_array_sized_new (FALSE, FALSE, sizeof (CapsymElfAddress), count);
  for (gsize i = 0; i < count; i++)
    {
      CapsymOffsetRange *range = &g_array_index (ranges, CapsymOffsetRange, i);

      *range = (CapsymOffsetRange){ pair[i][0], pair[i][0] };
      g_array_append_vals (job->addresses, &(CapsymElfAddress){ pair[i][1], range }, 1);
      is_sorted &= i == 0 || pair[i - 1][1] <= pair[i][1];
    }
  if (!is_sorted)
    g_array_sort (job->addresses, capsym_compare_keys);
}

static void
read_request (CapsymElfJob *job, CapsymMessage *request)
{
  g_autoptr (GVariant) previous = NULL, pairs = NULL, settings = NULL;

  g_variant_get (request->value, "(***m@a{sv}**)", NULL, NULL, NULL, &previous, &pairs, &settings);
  job->code = capsym_message_steal_elf (request, 0);
  job->debug = capsym_message_steal_elf (request, 1);
  job->shared = capsym_message_steal_elf (request, 2);
  read_settings (job, settings);
  read_addresses (job, pairs);
  if (previous == NULL)
    return;
  job->previous = capsym_module_new (job->module->kind, job->module->path);
  capsym_module_unpack_tables (job->previous, previous, job->previous->ranges);
}

static void
move_addresses (CapsymElfJob *job, guint64 shift)
{
  for (guint i = 0; shift != 0 && i < job->addresses->len; i++)
    g_array_index (job->addresses, CapsymElfAddress, i).vaddr += shift;
}

static void
add_lines (CapsymElfJob *job)
{
  const CapsymElf *source = capsym_elf_choose_dwarf (job->code, job->debug);
  CapsymModule *module = job->module;
  const guint64 shift = source != NULL ? capsym_elf_get_shift (source, module->text_vaddr) : 0;

  move_addresses (job, -shift);
  if (source != NULL)
    capsym_elf_job_add_lines (job, source);
  else if (!capsym_elf_job_read_go_table (job, TRUE) && job->miss.path != NULL)
    {
      g_autofree char *clause = g_strdup_printf (
          N_ ("the debug file “%s” is damaged or of another build"), job->miss.path);
      module->lines_problem = capsym_module_intern (module, clause);
    }
  move_addresses (job, shift);

  /* If debug information is missing now, the previous bundling's lines may be fuller. Clearing a
   * line makes capsym_keep_previous_names() take that one. */
  const gboolean is_lacking = source == NULL || module->lines_problem != NULL;
  for (guint i = 0; is_lacking && job->previous != NULL && i < job->addresses->len; i++)
    {
      CapsymOffsetRange *range = g_array_index (job->addresses, CapsymElfAddress, i).range;
      const CapsymOffsetRange *previous = capsym_module_find_range (job->previous, range->start);
      if (previous != NULL && previous->line != NULL
          && previous->function->vaddr == range->function->vaddr)
        range->line = NULL;
    }
}

static GVariant *
pack_text (const char *text)
{
  return g_variant_new_bytestring (text != NULL ? text : "");
}

static GVariant *
run (CapsymTaskContext *context, CapsymMessage *request)
{
  g_auto (CapsymElfJob) job = { context };

  read_request (&job, request);

  /* The caller could open the file, so only a change to it, or a failed read, leaves none. */
  if (job.code == NULL && capsym_message_has_file (request, 0))
    capsym_module_set_problem (job.module, CAPSYM_PROBLEM_FILE_UNREADABLE, NULL);
  else
    {
      capsym_elf_job_name (&job);
      if (job.wants_lines)
        add_lines (&job);
      capsym_elf_job_name_folded (&job);
    }

  const CapsymModule *module = job.module;

  return g_variant_new ("(@a{sv}@ay@ay@ay@ay)", capsym_module_pack_tables (module),
                        pack_text (module->names_from),
                        pack_text (capsym_problem_get_keyword (module->problem)),
                        pack_text (module->problem_detail), pack_text (module->lines_problem));
}

const CapsymTask capsym_elf_task = { "elf", "(a{sv}ayayayay)", run };
