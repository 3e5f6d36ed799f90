/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "app/capsym-record-job-private.h"

#include "app/capsym-draft-private.h"
#include "app/capsym-output-tail-private.h"
#include "app/capsym-system-recording-private.h"

/* As make does, uses a shell only if the line needs one, since the shell would be profiled too. */
static CapsymSpawn *
new_spawn (const char *line, char **words, const char *folder)
{
  const char *const through_shell[] = { "/bin/sh", "-c", line, NULL };
  const gboolean needs_shell
      = strpbrk (line, "|&;<>()$`*?[~") != NULL || strchr (words[0], '=') != NULL;
  CapsymSpawn *spawn = capsym_spawn_new (needs_shell ? through_shell : (const char *const *)words);

  if (*folder != '\0')
    {
      g_autoptr (GFile) file = g_file_parse_name (folder);
      const char *path = g_file_peek_path (file);
      capsym_spawn_set_folder (spawn, path != NULL ? path : folder);
    }
  return spawn;
}

static char *
dup_file_name (CapsymTarget target, gint32 pid, char **words)
{
  g_autoptr (GDateTime) now = g_date_time_new_now_local ();
  g_autofree char *time = g_date_time_format (now, "%Y%m%d-%H%M%S");

  if (target == CAPSYM_TARGET_PROCESS)
    return g_strdup_printf ("pid%d-%s.syscap", pid, time);
  if (words == NULL)
    return g_strdup_printf ("system-%s.syscap", time);

  while (words[1] != NULL && strchr (words[0], '=') != NULL)
    words++;
  g_autofree char *program = g_path_get_basename (words[0]);
  g_strcanon (program, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+-", '_');
  return g_strdup_printf ("%.40s-%s.syscap", program, time);
}

/* If that fails too, the user is told of both ways. */
static gboolean
record_as_root (CapsymJob *job, GError **refusal)
{
  g_autoptr (GError) error = NULL;

  if (capsym_system_recording_run (job, &error))
    {
      g_clear_error (refusal);
      return TRUE;
    }
  g_prefix_error (refusal, "%s\n\n", error->message);
  return FALSE;
}

static gpointer
record (CapsymJob *job, GError **error)
{
  if (!capsym_recorder_run (job->recorder, job->cancellable, error))
    {
      const gboolean may_ask = job->settings != NULL
                               && capsym_recorder_get_duration (job->recorder) == 0
                               && g_error_matches (*error, G_IO_ERROR, G_IO_ERROR_PERMISSION_DENIED)
                               && capsym_system_recording_is_possible ();

      return may_ask && record_as_root (job, error) ? g_object_ref (job->draft) : NULL;
    }

  const char *saved_path = capsym_recorder_get_saved_path (job->recorder);
  if (!g_str_equal (saved_path, capsym_draft_get_path (job->draft)))
    {
      g_autofree char *shown = g_filename_display_name (saved_path);
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                   _ ("The recording’s file was removed or replaced, so it is saved as “%s”"),
                   shown);
      return NULL;
    }
  return g_object_ref (job->draft);
}

static void
add_sources (CapsymJob *job, GKeyFile *settings, gboolean has_command)
{
  g_autoptr (GPtrArray) sources = capsym_settings_list_sources (settings, has_command);

  for (guint i = 0; i < sources->len; i++)
    {
      if (CAPSYM_IS_SAMPLER_SOURCE (sources->pdata[i]))
        job->sampler = sources->pdata[i];
      capsym_job_watch (job, sources->pdata[i]);
      capsym_recorder_add_source (job->recorder, sources->pdata[i]);
    }
}

CapsymJob *
capsym_record_job_new (GKeyFile *settings, CapsymTarget target, gint32 pid, GError **error)
{
  g_autoptr (CapsymJob) job = capsym_job_new (_ ("Starting to Record"), record);
  g_autofree char *line = g_key_file_get_string (settings, CAPSYM_SETTINGS_GROUP, "command", NULL);
  g_autofree char *folder = g_key_file_get_string (settings, CAPSYM_SETTINGS_GROUP, "folder", NULL);
  g_auto (GStrv) words = NULL;

  if (target == CAPSYM_TARGET_COMMAND && !g_shell_parse_argv (line, NULL, &words, error))
    return NULL;

  g_autofree char *name = dup_file_name (target, pid, words);
  if ((job->draft = capsym_draft_new (name, error)) == NULL)
    return NULL;

  job->recorder = capsym_recorder_new (capsym_draft_get_path (job->draft), CAPSYM_OUTPUT_NONE);
  if (target == CAPSYM_TARGET_COMMAND)
    {
      g_autoptr (CapsymSpawn) spawn = new_spawn (line, words, folder);

      if ((job->output = capsym_output_tail_new (spawn, error)) == NULL)
        return NULL;
      capsym_recorder_set_command (job->recorder, spawn);
    }
  else if (target == CAPSYM_TARGET_PROCESS)
    capsym_recorder_add_pid (job->recorder, pid);
  else
    {
      /* pkexec logs its arguments. */
      g_key_file_remove_key (settings, CAPSYM_SETTINGS_GROUP, "command", NULL);
      g_key_file_remove_key (settings, CAPSYM_SETTINGS_GROUP, "folder", NULL);
      job->settings = g_key_file_to_data (settings, NULL, NULL);
    }
  add_sources (job, settings, target == CAPSYM_TARGET_COMMAND);
  return g_steal_pointer (&job);
}
