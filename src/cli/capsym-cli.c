/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "cli/capsym-cli-private.h"

#include "base/capsym-text-private.h"

#include <glib-unix.h>
#include <stdio.h>
#include <sys/ioctl.h>

G_LOCK_DEFINE_STATIC (terminal);
static gboolean is_showing_status;

GOptionContext *
capsym_cli_new_context (const char *parameters, const char *summary, const GOptionEntry *entries)
{
  GOptionContext *context = g_option_context_new (parameters);

  g_option_context_set_summary (context, summary);
  g_option_context_add_main_entries (context, entries, GETTEXT_PACKAGE);
  return context;
}

gboolean
capsym_cli_parse (GOptionContext *context, int *argc, char ***argv, int min_operands,
                  int max_operands)
{
  g_autoptr (GError) error = NULL;

  if (!g_option_context_parse (context, argc, argv, &error))
    return !capsym_cli_fail_usage ("%s", error->message);

  /* GLib leaves the separator in where an operand after it starts with a dash. */
  for (int i = 1; i < *argc; i++)
    if (g_str_equal ((*argv)[i], "--"))
      {
        memmove (*argv + i, *argv + i + 1, (--*argc - i) * sizeof (char *));
        break;
      }
  if (*argc - 1 < min_operands)
    return !capsym_cli_fail_usage (*argc == 1 ? _ ("No input file was given")
                                              : _ ("The second argument is missing"));
  if (*argc - 1 > max_operands)
    return !capsym_cli_fail_usage (_ ("Unexpected argument “%s”"), (*argv)[max_operands + 1]);
  return TRUE;
}

static void
clear_status (void)
{
  if (is_showing_status)
    fputs ("\r\033[K", stderr);
  is_showing_status = FALSE;
}

void
capsym_cli_say (const char *format, ...)
{
  va_list args;
  va_start (args, format);
  g_autofree char *message = g_strdup_vprintf (format, args);
  va_end (args);

  g_autofree char *printable = capsym_text_dup_printable (message);
  G_LOCK (terminal);
  clear_status ();
  fprintf (stderr, "capsym: %s\n", printable);
  G_UNLOCK (terminal);
}

void
capsym_cli_show_status (const char *text)
{
  struct winsize size;

  /* In the background, the terminal is somebody else's. */
  if (ioctl (STDERR_FILENO, TIOCGWINSZ, &size) != 0 || tcgetpgrp (STDERR_FILENO) != getpgrp ()
      || g_strcmp0 (g_getenv ("TERM"), "dumb") == 0)
    return;

  g_autofree char *printable = capsym_text_dup_printable (text != NULL ? text : "");
  g_autofree char *fitting = g_utf8_substring (
      printable, 0, MIN (g_utf8_strlen (printable, -1), (size.ws_col > 0 ? size.ws_col : 80) - 1));
  G_LOCK (terminal);
  clear_status ();

  /* The cursor goes back, so that a command's own output starts at the margin. */
  if (text != NULL)
    fprintf (stderr, "%s\r", fitting);
  is_showing_status = text != NULL;
  G_UNLOCK (terminal);
}

int
capsym_cli_fail (const GError *error)
{
  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_EXISTS))
    capsym_cli_say (_ ("%s; use -f to replace it"), error->message);
  else if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    capsym_cli_say (_ ("Stopped; no file was changed"));
  else
    capsym_cli_say ("%s", error->message);
  return EXIT_FAILURE;
}

int
capsym_cli_fail_usage (const char *format, ...)
{
  va_list args;
  va_start (args, format);
  g_autofree char *message = g_strdup_vprintf (format, args);
  va_end (args);

  capsym_cli_say (_ ("%s; see “%s --help”"), message, g_get_prgname ());
  return CAPSYM_EXIT_USAGE;
}

int
capsym_cli_finish_output (void)
{
  if (fflush (stdout) == 0 && !ferror (stdout))
    return EXIT_SUCCESS;
  capsym_cli_say (_ ("Cannot write to standard output: %s"), g_strerror (errno));
  return EXIT_FAILURE;
}

CapsymProfile *
capsym_cli_open_profile (const char *path, CapsymFilter *filter)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (CapsymCapture) capture = capsym_capture_open (path, NULL, &error);
  CapsymProfile *profile = capture != NULL ? capsym_profile_open (capture, filter, &error) : NULL;

  if (profile == NULL)
    {
      capsym_cli_fail (error);
      return NULL;
    }

  g_auto (GStrv) warnings = capsym_profile_dup_warnings (profile);

  for (guint i = 0; warnings[i] != NULL; i++)
    capsym_cli_say ("%s", warnings[i]);
  return profile;
}

typedef struct
{
  int number;
  void (*func) (int number, gpointer user_data);
  gpointer user_data;
} Handler;

static gboolean
dispatch_signal (gpointer data)
{
  const Handler *handler = data;
  handler->func (handler->number, handler->user_data);
  return G_SOURCE_CONTINUE;
}

static gpointer
run_signal_loop (gpointer context)
{
  for (;;)
    g_main_context_iteration (context, TRUE);
  return NULL;
}

GMainContext *
capsym_cli_on_signal (void (*func) (int number, gpointer user_data), gpointer user_data)
{
  static Handler handlers[] = { { SIGINT }, { SIGTERM }, { SIGHUP } };
  GMainContext *context = g_main_context_new ();

  for (gsize i = 0; i < G_N_ELEMENTS (handlers); i++)
    {
      struct sigaction action;

      /* Under nohup a hang-up is to change nothing. */
      if (handlers[i].number == SIGHUP && sigaction (SIGHUP, NULL, &action) == 0
          && action.sa_handler == SIG_IGN)
        continue;

      g_autoptr (GSource) source = g_unix_signal_source_new (handlers[i].number);
      handlers[i].func = func;
      handlers[i].user_data = user_data;
      g_source_set_callback (source, dispatch_signal, &handlers[i], NULL);
      g_source_attach (source, context);
    }
  g_thread_unref (g_thread_new ("capsym-signals", run_signal_loop, context));
  return context;
}

#if HAVE_JSON
void
capsym_cli_print_json (JsonBuilder *builder)
{
  g_autoptr (JsonNode) root = json_builder_get_root (builder);
  g_autofree char *text = json_to_string (root, TRUE);
  puts (text);
}
#endif
