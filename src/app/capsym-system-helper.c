/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Records the whole system for the app, which runs it through pkexec. It runs no command, and opens
 * no file that its caller names.
 *
 * Its argument is the settings. The capture goes to standard output. It stops recording at a byte
 * on standard input or at its end, and the byte `c` also cancels the naming. Each line on standard
 * error is a word and a text: `state IS_RECORDING NANOSECONDS SAMPLES BYTES`, `warning TEXT` or
 * `error TEXT`. */
#include "config.h"

#include "app/capsym-settings-private.h"

#include <glib-unix.h>
#include <glib/gi18n.h>
#include <locale.h>
#include <stdio.h>

#define REPORT_MS 100

typedef struct
{
  CapsymRecorder *recorder;
  GCancellable *cancellable;
  gboolean should_stop;
  int status; /* negative while it runs */
} Helper;

static void
say (const char *word, const char *text)
{
  g_autofree char *line = g_strdelimit (g_strdup (text), "\n", ' ');

  fprintf (stderr, "%s %s\n", word, line);
}

static gboolean
report (gpointer data)
{
  const Helper *self = data;
  CapsymRecorder *recorder = self->recorder;
  g_autofree char *state = g_strdup_printf (
      "%d %" G_GINT64_FORMAT " %" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT,
      capsym_recorder_is_recording (recorder), capsym_recorder_get_duration (recorder),
      capsym_recorder_get_n_samples (recorder), capsym_recorder_get_size (recorder));

  say ("state", state);
  if (self->should_stop && capsym_recorder_is_recording (recorder))
    capsym_recorder_stop (recorder);
  return G_SOURCE_CONTINUE;
}

static gboolean
on_input (int fd, GIOCondition condition, gpointer data)
{
  Helper *self = data;
  char byte;
  const gboolean has_byte = read (fd, &byte, 1) == 1;

  if (has_byte && byte == 'c')
    g_cancellable_cancel (self->cancellable);
  self->should_stop = TRUE;
  report (self);
  return has_byte;
}

static void
on_warning (GObject *source, const char *message)
{
  say ("warning", message);
}

static void
on_finished (GObject *recorder, GAsyncResult *result, gpointer data)
{
  Helper *self = data;
  g_autoptr (GError) error = NULL;

  self->status
      = capsym_recorder_run_finish (self->recorder, result, &error) ? EXIT_SUCCESS : EXIT_FAILURE;
  report (self);
  if (error != NULL)
    say ("error", error->message);
}

/* polkit looks these up in our catalogue, and xgettext cannot read its policy file. */
G_GNUC_UNUSED static const char *const policy_texts[] = {
  N_ ("Record the whole system"),
  N_ ("Authentication is required to record what all programs and the kernel do"),
};

int
main (int argc, char **argv)
{
  g_autoptr (GKeyFile) settings = g_key_file_new ();

  setlocale (LC_ALL, "");
  bindtextdomain (GETTEXT_PACKAGE, LOCALEDIR);
  bind_textdomain_codeset (GETTEXT_PACKAGE, "UTF-8");
  if (argc != 2 || !g_key_file_load_from_data (settings, argv[1], -1, G_KEY_FILE_NONE, NULL))
    {
      say ("error",
           "This is a part of capsym-app; to record the whole system, run “sudo capsym record”");
      return 2;
    }

  /* The capture is still written if the app has gone. */
  signal (SIGPIPE, SIG_IGN);

  g_autoptr (CapsymRecorder) recorder = capsym_recorder_new ("-", CAPSYM_OUTPUT_NONE);
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  g_autoptr (GPtrArray) sources = capsym_settings_list_sources (settings, FALSE);
  Helper self = { recorder, cancellable, .status = -1 };

  for (guint i = 0; i < sources->len; i++)
    {
      g_signal_connect (sources->pdata[i], "warning", G_CALLBACK (on_warning), NULL);
      capsym_recorder_add_source (recorder, sources->pdata[i]);
    }
  g_unix_fd_add (STDIN_FILENO, G_IO_IN | G_IO_HUP, on_input, &self);
  g_timeout_add (REPORT_MS, report, &self);
  capsym_recorder_run_async (recorder, cancellable, on_finished, &self);
  while (self.status < 0)
    g_main_context_iteration (NULL, TRUE);
  return self.status;
}
