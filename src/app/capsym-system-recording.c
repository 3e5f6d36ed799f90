/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* capsym-system-helper.c describes what is said between the two. */
#include "app/capsym-system-recording-private.h"

#include "app/capsym-draft-private.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define PKEXEC_DISMISSED 126

gboolean
capsym_system_recording_is_possible (void)
{
  g_autofree char *pkexec = g_find_program_in_path ("pkexec");

  return pkexec != NULL && geteuid () != 0;
}

/* That of the build folder that this program is in, or else the installed one. */
static char *
find_helper (void)
{
  g_autofree char *self = g_file_read_link ("/proc/self/exe", NULL);
  g_autofree char *folder = g_path_get_dirname (self != NULL ? self : "/");
  g_autofree char *built = g_build_filename (folder, SYSTEM_HELPER, NULL);
  struct stat helper, program;

  /* A copy of this program may lie where others can put a file of that name. */
  if (lstat (built, &helper) == 0 && stat ("/proc/self/exe", &program) == 0
      && helper.st_uid == program.st_uid)
    return g_steal_pointer (&built);
  return g_strdup (SYSTEM_HELPER_DIR "/" SYSTEM_HELPER);
}

static GSubprocess *
start_helper (CapsymJob *job, GError **error)
{
  g_autoptr (GSubprocessLauncher) launcher
      = g_subprocess_launcher_new (G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDERR_PIPE);
  g_autofree char *helper = find_helper ();
  const int fd
      = open (capsym_draft_get_path (job->draft), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

  if (fd < 0)
    {
      g_set_error_literal (error, G_IO_ERROR, g_io_error_from_errno (errno), g_strerror (errno));
      return NULL;
    }
  g_subprocess_launcher_take_stdout_fd (launcher, fd);
  return g_subprocess_launcher_spawn (launcher, error, "pkexec", "--disable-internal-agent", helper,
                                      job->settings, NULL);
}

/* Until it is authorized, pkexec can be ended by its caller. Afterwards the signal is refused. */
static void
on_cancelled (GCancellable *cancellable, GSubprocess *helper)
{
  g_output_stream_write (g_subprocess_get_stdin_pipe (helper), "c", 1, NULL, NULL);
  g_subprocess_send_signal (helper, SIGTERM);
}

static void
on_stopped (GCancellable *stopping, GSubprocess *helper)
{
  g_output_stream_write (g_subprocess_get_stdin_pipe (helper), "s", 1, NULL, NULL);
}

static void
read_state (CapsymJob *job, char *text)
{
  CapsymRecordingState state;

  state.is_recording = g_ascii_strtoll (text, &text, 10) != 0;
  state.duration_ns = g_ascii_strtoll (text, &text, 10);
  state.n_samples = g_ascii_strtoull (text, &text, 10);
  state.size = g_ascii_strtoull (text, &text, 10);
  capsym_job_set_progress (job, "", -1);
  capsym_job_set_recording (job, &state);
}

/* Returns what went wrong, as the helper or pkexec says it. */
static char *
follow (CapsymJob *job, GSubprocess *helper)
{
  g_autoptr (GDataInputStream) lines
      = g_data_input_stream_new (g_subprocess_get_stderr_pipe (helper));
  GString *problem = g_string_new (NULL);

  for (char *line; (line = g_data_input_stream_read_line (lines, NULL, NULL, NULL)) != NULL;
       g_free (line))
    if (g_str_has_prefix (line, "state "))
      read_state (job, line + strlen ("state "));
    else if (g_str_has_prefix (line, "warning "))
      capsym_job_warn (job, line + strlen ("warning "));
    else if (*line != '\0')
      g_string_append_printf (problem, "%s\n",
                              line + (g_str_has_prefix (line, "error ") ? strlen ("error ") : 0));
  g_subprocess_wait (helper, NULL, NULL);
  return g_strchomp (g_string_free (problem, FALSE));
}

gboolean
capsym_system_recording_run (CapsymJob *job, GError **error)
{
  g_autoptr (GSubprocess) helper = start_helper (job, error);

  if (helper == NULL)
    {
      capsym_draft_discard (job->draft);
      return FALSE;
    }
  capsym_job_set_progress (job, _ ("Waiting for authorization"), -1);

  const gulong cancelling
      = g_cancellable_connect (job->cancellable, G_CALLBACK (on_cancelled), helper, NULL);
  const gulong stopping
      = g_cancellable_connect (job->stopping, G_CALLBACK (on_stopped), helper, NULL);
  g_autofree char *problem = follow (job, helper);
  const int status = g_subprocess_get_status (helper);
  struct stat file;

  g_cancellable_disconnect (job->cancellable, cancelling);
  g_cancellable_disconnect (job->stopping, stopping);
  if (status == 0)
    return TRUE;
  if (stat (capsym_draft_get_path (job->draft), &file) == 0 && file.st_size == 0)
    {
      capsym_draft_discard (job->draft);
      capsym_job_set_recording (job, &(CapsymRecordingState){ 0 });
    }
  if (WIFEXITED (status) && WEXITSTATUS (status) == PKEXEC_DISMISSED)
    g_cancellable_cancel (job->cancellable);
  g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_FAILED, problem);
  return FALSE;
}
