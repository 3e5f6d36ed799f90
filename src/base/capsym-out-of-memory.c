/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "base/capsym-out-of-memory-private.h"

#include <signal.h>

static const char *memory_words;
static const char *thread_words;
static int last_exit_code;

G_NORETURN static void
give_up (const char *words)
{
  G_GNUC_UNUSED const gssize written = write (STDERR_FILENO, words, strlen (words));

  _exit (last_exit_code);
}

static void
on_fatal_message (const char *domain, GLogLevelFlags level, const char *message, gpointer unused)
{
  if (strstr (message, "failed to allocate") != NULL)
    give_up (memory_words);
  if (g_str_has_prefix (message, "creating thread"))
    give_up (thread_words);
  g_log_default_handler (domain, level, message, NULL);
}

/* With too little left to format its message, and in its slice allocator, GLib aborts directly. */
static void
on_abort (int number)
{
  if (errno == ENOMEM)
    give_up (memory_words);
  raise (number);
}

void
capsym_exit_when_out_of_memory (const char *message, const char *thread_message, int exit_code)
{
  const struct sigaction action = { .sa_handler = on_abort, .sa_flags = SA_RESETHAND };

  memory_words = message;
  thread_words = thread_message;
  last_exit_code = exit_code;
  g_log_set_handler ("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL | G_LOG_FLAG_RECURSION,
                     on_fatal_message, NULL);
  if (!IS_SANITIZED)
    sigaction (SIGABRT, &action, NULL);
}
