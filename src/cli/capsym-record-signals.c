/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "cli/capsym-record-signals-private.h"

#include "cli/capsym-symbols-options-private.h"
#include "cli/capsym-written-private.h"
#include "record/capsym-recorder-private.h"
#include "record/capsym-spawn-private.h"

#include <glib-unix.h>
#include <signal.h>
#include <sys/wait.h>

/* A terminal sends Ctrl-C to the command too, whose end may be noticed before our own signal. */
#define SIGNAL_GRACE_US 20000

/* Most commands end at once on Ctrl-C, and then nothing needs saying. */
#define QUIET_WAIT_NS (200 * CAPSYM_NS_PER_MS)
#define POLL_INTERVAL_US 5000

/* Never freed, since the signal thread may use it until the process ends. */
static struct
{
  CapsymRecorder *recorder;
  GCancellable *cancellable;
  GMainContext *context; /* of the signal thread */
  struct sigaction glib_action;
  gint is_from_terminal;   /* atomic: of the latest SIGINT */
  gint has_ctrl_c;         /* atomic: one was left to the command */
  gint n_stopping_signals; /* atomic */
} state;

/* GLib does not tell who sent a signal, so this comes before its handler. */
static void
note_sender (int number, siginfo_t *info, void *context)
{
  g_atomic_int_set (&state.is_from_terminal, info->si_code == SI_KERNEL);
  state.glib_action.sa_handler (number);
}

/* A terminal signals one process group, which the command may have left. */
static gboolean
has_reached_command (void)
{
  const gint32 pid = capsym_recorder_get_command_pid (state.recorder);

  return g_atomic_int_get (&state.is_from_terminal) && pid > 0 && getpgid (pid) == getpgrp ();
}

/* Returns whether the command is still running after a short wait. */
static gboolean
wait_for_command (void)
{
  const gint64 deadline = capsym_now () + QUIET_WAIT_NS;

  while (capsym_recorder_is_recording (state.recorder) && capsym_now () < deadline)
    g_usleep (POLL_INTERVAL_US);
  return capsym_recorder_is_recording (state.recorder);
}

static void
on_signal (int number, gpointer user_data)
{
  if (number == SIGINT && capsym_cli_end_downloads ())
    return;
  if (number == SIGINT && has_reached_command ()
      && g_atomic_int_compare_and_exchange (&state.has_ctrl_c, FALSE, TRUE) && wait_for_command ())
    {
      capsym_cli_say (_ (
          "Recording continues until the command has shut down; press Ctrl-C again to stop now"));
      return;
    }
  if (g_atomic_int_add (&state.n_stopping_signals, 1) > 0 && number == SIGINT)
    g_cancellable_cancel (state.cancellable);
  capsym_recorder_stop (state.recorder);
}

GCancellable *
capsym_record_signals_set_up (CapsymRecorder *recorder, CapsymSpawn *command)
{
  state.recorder = recorder;
  state.cancellable = g_cancellable_new ();

  /* With SIGCHLD ignored, the kernel would discard the command's status. The command itself still
   * ignores the signals that our caller did. */
  if (command != NULL)
    capsym_spawn_keep_ignored_signals (command);
  signal (SIGCHLD, SIG_DFL);
  capsym_cli_survive_closed_pipe ();
  state.context = capsym_cli_on_signal (on_signal, NULL);

  sigaction (SIGINT, NULL, &state.glib_action);
  struct sigaction action = state.glib_action;
  action.sa_flags |= SA_SIGINFO;
  action.sa_sigaction = note_sender;
  sigaction (SIGINT, &action, NULL);
  return state.cancellable;
}

static gboolean
on_snapshot_signal (gpointer unused)
{
  capsym_recorder_snapshot (state.recorder);
  return G_SOURCE_CONTINUE;
}

void
capsym_record_signals_add_snapshots (void)
{
  g_autoptr (GSource) source = g_unix_signal_source_new (SIGUSR2);

  g_source_set_callback (source, on_snapshot_signal, NULL, NULL);
  g_source_attach (source, state.context);
}

int
capsym_record_signals_get_exit_status (void)
{
  int status;
  if (!capsym_recorder_get_command_status (state.recorder, &status))
    return EXIT_SUCCESS;

  if (status != 0 && g_atomic_int_get (&state.n_stopping_signals) == 0)
    g_usleep (SIGNAL_GRACE_US);
  if (g_atomic_int_get (&state.has_ctrl_c)
      || (g_atomic_int_get (&state.n_stopping_signals) > 0
          && (WIFSIGNALED (status) || WEXITSTATUS (status) > 128)))
    return EXIT_SUCCESS;
  return WIFSIGNALED (status) ? 128 + WTERMSIG (status) : WEXITSTATUS (status);
}
