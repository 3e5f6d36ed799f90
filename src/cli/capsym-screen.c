/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "cli/capsym-screen-private.h"

#include <stdio.h>
#include <sys/ioctl.h>

#define MIN_COLUMNS_FOR_BARS 70
#define N_OTHER_ROWS 4 /* the command, the heading, the note at the end and the prompt */

CapsymScreen
capsym_screen_open (void)
{
  CapsymScreen self = { G_MAXUINT, G_MAXUINT };
  const char *no_colour = g_getenv ("NO_COLOR");
  struct winsize size;

  if (ioctl (STDOUT_FILENO, TIOCGWINSZ, &size) == 0)
    {
      const gboolean is_able = g_strcmp0 (g_getenv ("TERM"), "dumb") != 0;

      self.columns = size.ws_col > 0 ? size.ws_col : 80;
      self.table_rows = MAX (size.ws_row > 0 ? size.ws_row : 24, 2 * N_OTHER_ROWS) - N_OTHER_ROWS;
      self.has_colour = is_able && (no_colour == NULL || *no_colour == '\0');
      self.has_bars = is_able && self.columns >= MIN_COLUMNS_FOR_BARS;
    }
  return self;
}

static guint
get_character_width (const char *at)
{
  if ((guchar)*at < 0x80)
    return 1;

  const gunichar c = g_utf8_get_char (at);
  return g_unichar_iszerowidth (c) ? 0 : 1 + g_unichar_iswide (c);
}

guint
capsym_screen_measure (const char *text)
{
  guint width = 0;

  for (; *text != '\0'; text = g_utf8_next_char (text))
    width += get_character_width (text);
  return width;
}

/* Prints printable @text in at most @room cells, and never past the edge. */
static void
put_within (CapsymScreen *self, const char *text, guint room, const char *style)
{
  const guint end = self->used + MIN (room, self->columns - self->used);
  const gboolean is_cut = capsym_screen_measure (text) > end - self->used,
                 is_styled = self->has_colour && style != NULL;
  const char *at = text;

  if (self->used == end)
    return;
  for (; *at != '\0' && self->used + get_character_width (at) + is_cut <= end;
       at = g_utf8_next_char (at))
    self->used += get_character_width (at);
  if (is_styled)
    printf ("\033[%sm", style);
  fwrite (text, 1, at - text, stdout);
  fputs (is_cut ? "…" : "", stdout);
  fputs (is_styled ? "\033[0m" : "", stdout);
  self->used += is_cut;
}

void
capsym_screen_put (CapsymScreen *self, const char *text, const char *style)
{
  put_within (self, text, G_MAXUINT, style);
}

void
capsym_screen_move_to (CapsymScreen *self, guint column)
{
  for (; self->used < MIN (column, self->columns); self->used++)
    putchar (' ');
}

void
capsym_screen_put_right (CapsymScreen *self, const char *text, guint width, const char *style)
{
  capsym_screen_move_to (self, self->used + width - MIN (capsym_screen_measure (text), width));
  capsym_screen_put (self, text, style);
}

void
capsym_screen_put_left (CapsymScreen *self, const char *text, guint width, const char *style)
{
  const guint end = self->used + width;

  put_within (self, text, self->columns != G_MAXUINT ? width : G_MAXUINT, style);
  capsym_screen_move_to (self, MAX (end, self->used) + 2);
}

void
capsym_screen_end_row (CapsymScreen *self)
{
  putchar ('\n');
  self->used = 0;
}

void
capsym_screen_put_bar (CapsymScreen *self, double part)
{
  static const char *const eighths[] = { "", "▏", "▎", "▍", "▌", "▋", "▊", "▉" };
  const guint length = (guint)(MIN (part, 1) * CAPSYM_BAR_WIDTH * 16 + 1) / 2;
  g_autoptr (GString) bar = g_string_new (NULL);

  for (guint i = 0; i < length / 8; i++)
    g_string_append (bar, "█");
  capsym_screen_put_left (self, g_string_append (bar, eighths[length % 8])->str, CAPSYM_BAR_WIDTH,
                          "33");
}

void
capsym_screen_say_more (CapsymScreen *self, guint n_more)
{
  g_autofree char *note
      = g_strdup_printf (g_dngettext (GETTEXT_PACKAGE, "%u more line; use --limit=0 to show all",
                                      "%u more lines; use --limit=0 to show all", n_more),
                         n_more);

  capsym_screen_put (self, note, CAPSYM_FAINT);
  capsym_screen_end_row (self);
}
