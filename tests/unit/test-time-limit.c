/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The child process of a time limit ends, and its host never notices it. */
#include "resolve/capsym-time-limit-private.h"

#include <signal.h>
#include <sys/wait.h>

#define N_THREADS 4

static volatile sig_atomic_t n_signals;

CAPSYM_RUNS_IN_CHILD static void
set_flag (gpointer flag)
{
  *(gboolean *)flag = TRUE;
}

CAPSYM_RUNS_IN_CHILD static void
leave_early (gpointer flag)
{
  capsym_time_limit_leave ();
  *(gboolean *)flag = TRUE;
}

CAPSYM_RUNS_IN_CHILD static void
spin (gpointer flag)
{
  for (;;)
    *(volatile gboolean *)flag = TRUE;
}

static gpointer
run_each_ending (gpointer data)
{
  gboolean has_finished = FALSE, has_gone_on = FALSE, has_spun = FALSE;

  g_assert_true (capsym_time_limit_run (set_flag, &has_finished, CAPSYM_MIB, 10000));
  g_assert_true (capsym_time_limit_run (leave_early, &has_gone_on, CAPSYM_MIB, 0));
  g_assert_false (capsym_time_limit_run (spin, &has_spun, CAPSYM_MIB, 20));
  g_assert_true (has_finished && !has_gone_on && has_spun);
  return NULL;
}

static void
reap_children (int number)
{
  n_signals++;
  while (waitpid (-1, NULL, WNOHANG) > 0)
    continue;
}

static void
test_in_host (gconstpointer data)
{
  const struct sigaction *action = data;
  GThread *threads[N_THREADS];

  g_assert_no_errno (sigaction (SIGCHLD, action, NULL));
  for (guint i = 0; i < N_THREADS; i++)
    threads[i] = g_thread_new (NULL, run_each_ending, NULL);
  for (guint i = 0; i < N_THREADS; i++)
    g_thread_join (threads[i]);

  g_assert_cmpint (n_signals, ==, 0);
  g_assert_cmpint (waitpid (-1, NULL, WNOHANG | __WALL), ==, -1);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_data_func ("/time-limit/plain-host", &(struct sigaction){ .sa_handler = SIG_DFL },
                        test_in_host);
  g_test_add_data_func ("/time-limit/host-ignores-sigchld",
                        &(struct sigaction){ .sa_handler = SIG_IGN }, test_in_host);
  g_test_add_data_func ("/time-limit/host-reaps",
                        &(struct sigaction){ .sa_handler = reap_children }, test_in_host);
  return g_test_run ();
}
