/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "cli/capsym-record-clock-private.h"

#include "record/capsym-timer-private.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <termios.h>

#define REDRAW_INTERVAL_MS 250

struct _CapsymRecordClock
{
  GObject parent_instance;

  CapsymRecorder *recorder;
  guint duration_ms;
  gboolean has_command;
  GSource *redrawing;
  GSource *ending;
  int shown_width; /* of the text at the right margin */
};

static void capsym_record_clock_iface_init (CapsymSourceInterface *iface);

G_DEFINE_FINAL_TYPE_WITH_CODE (CapsymRecordClock, capsym_record_clock, G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (CAPSYM_TYPE_SOURCE,
                                                      capsym_record_clock_iface_init))

/* The command shares the terminal, so this keeps to the right margin and leaves the cursor and any
 * prompt as they are. Nothing is drawn while the terminal is in raw mode, as in an editor. */
static void
show_at_margin (CapsymRecordClock *self, const char *text)
{
  const int length = (int)g_utf8_strlen (text, -1), width = MAX (length, self->shown_width);
  struct winsize size;
  struct termios modes;

  if (width == 0 || ioctl (STDERR_FILENO, TIOCGWINSZ, &size) != 0
      || tcgetattr (STDERR_FILENO, &modes) != 0 || !(modes.c_lflag & ICANON)
      || tcgetpgrp (STDERR_FILENO) != getpgrp () || g_strcmp0 (g_getenv ("TERM"), "dumb") == 0)
    return;

  const int column = (size.ws_col > 0 ? size.ws_col : 80) - width;
  if (column > 0)
    fprintf (stderr, "\0337\033[%dG%*s%s\0338", column, width - length, "", text);
  self->shown_width = length;
}

static gboolean
redraw (gpointer data)
{
  CapsymRecordClock *self = data;
  const gulong n_samples = capsym_recorder_get_n_samples (self->recorder);
  const int seconds = (int)(capsym_recorder_get_duration (self->recorder) / CAPSYM_NS_PER_SECOND);
  g_autofree char *size = g_format_size (capsym_recorder_get_size (self->recorder));
  g_autofree char *figures
      = g_strdup_printf (g_dngettext (GETTEXT_PACKAGE, "%d:%02d, %lu sample, %s",
                                      "%d:%02d, %lu samples, %s", n_samples),
                         seconds / 60, seconds % 60, n_samples, size);
  g_autofree char *line = g_strdup_printf (_ ("Recording: %s; press Ctrl-C to stop"), figures);

  if (self->has_command)
    show_at_margin (self, figures);
  else
    capsym_cli_show_status (line);
  return G_SOURCE_CONTINUE;
}

static gboolean
end_recording (gpointer recorder)
{
  capsym_recorder_stop (recorder);
  return G_SOURCE_REMOVE;
}

static void
start (CapsymSource *source)
{
  CapsymRecordClock *self = CAPSYM_RECORD_CLOCK (source);

  self->redrawing = capsym_timer_start (REDRAW_INTERVAL_MS, redraw, self);
  if (self->duration_ms > 0)
    self->ending = capsym_timer_start (self->duration_ms, end_recording, self->recorder);
}

static void
stop (CapsymSource *source)
{
  CapsymRecordClock *self = CAPSYM_RECORD_CLOCK (source);

  g_clear_pointer (&self->redrawing, capsym_timer_stop);
  g_clear_pointer (&self->ending, capsym_timer_stop);
  show_at_margin (self, "");
  capsym_cli_show_status (NULL);
  capsym_source_emit_finished (source);
}

static void
capsym_record_clock_iface_init (CapsymSourceInterface *iface)
{
  iface->start = start;
  iface->stop = stop;
}

static void
capsym_record_clock_class_init (CapsymRecordClockClass *klass)
{
}

static void
capsym_record_clock_init (CapsymRecordClock *self)
{
}

CapsymRecordClock *
capsym_record_clock_new (CapsymRecorder *recorder, guint duration_ms, gboolean has_command)
{
  CapsymRecordClock *self = g_object_new (capsym_record_clock_get_type (), NULL);

  self->recorder = recorder;
  self->duration_ms = duration_ms;
  self->has_command = has_command;
  return self;
}
