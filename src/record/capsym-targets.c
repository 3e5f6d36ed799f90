/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "record/capsym-targets-private.h"

#include "base/capsym-io-private.h"
#include "capture/capsym-replace-guard-private.h"
#include "process/capsym-proc-private.h"

/* A script that is given to an interpreter, as in `python3 job.py`, need not look like a program.
 */
static gboolean
check_command (const CapsymSpawn *spawn, const char *output_path, GError **error)
{
  struct stat output;

  if (spawn->argv == NULL)
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_NOT_INITIALIZED,
                           _ ("The command has no program; create it with capsym_spawn_new()"));
      return FALSE;
    }
  if (stat (output_path, &output) != 0 || !S_ISREG (output.st_mode) || output.st_size == 0
      || capsym_path_is_capture (output_path))
    return TRUE;

  for (char **word = spawn->argv; *word != NULL; word++)
    {
      g_autofree char *path = spawn->folder != NULL && !g_path_is_absolute (*word)
                                  ? g_build_filename (spawn->folder, *word, NULL)
                                  : g_strdup (*word);
      if (!capsym_path_is_file (path, &output))
        continue;

      g_autofree char *shown = g_filename_display_name (output_path);
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                   _ ("Cannot replace “%s”: it is part of the command; choose another name"),
                   shown);
      return FALSE;
    }
  return TRUE;
}

static gboolean
check_pids (CapsymTargets *self, GError **error)
{
  g_autoptr (GArray) given = g_steal_pointer (&self->pids);
  g_autoptr (GHashTable) seen = g_hash_table_new (NULL, NULL);

  self->pids = g_array_new (FALSE, FALSE, sizeof (gint32));
  for (guint i = 0; i < given->len; i++)
    {
      const gint32 pid = capsym_proc_get_process_of (g_array_index (given, gint32, i));
      if (!capsym_proc_is_running (pid))
        {
          g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND, _ ("There is no process %d"),
                       g_array_index (given, gint32, i));
          return FALSE;
        }
      if (g_hash_table_add (seen, GINT_TO_POINTER (pid)))
        g_array_append_val (self->pids, pid);
    }
  if (self->with_children)
    capsym_proc_add_descendants (self->pids);
  return TRUE;
}

gboolean
capsym_targets_check (CapsymTargets *self, const char *output_path, GError **error)
{
  return (self->spawn == NULL || check_command (self->spawn, output_path, error))
         && check_pids (self, error)
         && (self->cgroup_name == NULL
             || (self->cgroup = capsym_cgroup_open (self->cgroup_name, error)) != NULL);
}

gboolean
capsym_targets_prepare (CapsymTargets *self, const GPtrArray *sources, CapsymSession *session,
                        GError **error)
{
  if (self->spawn != NULL)
    {
      for (guint i = 0; i < sources->len; i++)
        capsym_source_modify_spawn (sources->pdata[i], self->spawn);
      if ((self->child = capsym_child_fork (self->spawn, error)) == NULL)
        return FALSE;
      session->command_pid = capsym_child_get_pid (self->child);
      session->command_line = g_strjoinv (" ", self->spawn->argv);
    }
  if (self->whole_system)
    return TRUE;

  g_autoptr (GArray) pids = self->cgroup != NULL ? capsym_cgroup_list_processes (self->cgroup)
                                                 : g_array_copy (self->pids);

  if (self->child != NULL && self->cgroup == NULL)
    g_array_prepend_val (pids, session->command_pid);
  session->cgroup = self->cgroup;
  session->with_children = self->with_children;
  for (guint i = 0; i < sources->len; i++)
    for (guint n = 0; n < pids->len; n++)
      capsym_source_add_pid (sources->pdata[i], g_array_index (pids, gint32, n));
  return TRUE;
}

gboolean
capsym_targets_have_ended (CapsymTargets *self)
{
  if (self->child != NULL)
    return self->command_has_ended = capsym_child_poll (self->child, &self->wait_status);
  if (self->cgroup != NULL)
    return capsym_cgroup_is_removed (self->cgroup);

  for (guint i = 0; i < self->pids->len; i++)
    if (capsym_proc_is_running (g_array_index (self->pids, gint32, i)))
      return FALSE;
  return self->pids->len > 0;
}
