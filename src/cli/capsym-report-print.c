#include "cli/capsym-report-private.h"

#include "base/capsym-text-private.h"
#include "profile/capsym-entry-private.h"

#include <stdio.h>
#include <sys/ioctl.h>

#define BAR_WIDTH 10
#define MIN_COLUMNS_FOR_BARS 70
#define MAX_MODULE_WIDTH 28
#define MAX_INDENT 200
#define N_OTHER_ROWS 4 /* the command, the heading, the note at the end and the prompt */

#define BOLD "1"
#define FAINT "2"

typedef struct
{
  const CapsymReport *report;
  guint columns; /* G_MAXUINT off a terminal */
  guint rows;
  gboolean has_colour;
  gboolean has_bars;
  guint amount_width;
  guint context_width;
  guint used; /* of the current row */
} Screen;

static guint
get_character_width (const char *at)
{
  if ((guchar)*at < 0x80)
    return 1;

  const gunichar c = g_utf8_get_char (at);
  return g_unichar_iszerowidth (c) ? 0 : 1 + g_unichar_iswide (c);
}

static guint
measure (const char *text)
{
  guint width = 0;

  for (; *text != '\0'; text = g_utf8_next_char (text))
    width += get_character_width (text);
  return width;
}

/* Prints printable @text in at most @room cells, and never past the edge. */
static void
put_within (Screen *self, const char *text, guint room, const char *style)
{
  const guint end = self->used + MIN (room, self->columns - self->used);
  const gboolean is_cut = measure (text) > end - self->used,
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

static void
put (Screen *self, const char *text, const char *style)
{
  put_within (self, text, G_MAXUINT, style);
}

static void
move_to (Screen *self, guint column)
{
  for (; self->used < MIN (column, self->columns); self->used++)
    putchar (' ');
}

static void
put_right (Screen *self, const char *text, guint width, const char *style)
{
  move_to (self, self->used + width - MIN (measure (text), width));
  put (self, text, style);
}

/* Off a terminal, a long text pushes the rest of its row along. */
static void
put_left (Screen *self, const char *text, guint width, const char *style)
{
  const guint end = self->used + width;

  put_within (self, text, self->columns != G_MAXUINT ? width : G_MAXUINT, style);
  move_to (self, MAX (end, self->used) + 2);
}

static void
end_row (Screen *self)
{
  putchar ('\n');
  self->used = 0;
}

static gboolean
has_self (CapsymView view)
{
  return view != CAPSYM_VIEW_CALLERS && view != CAPSYM_VIEW_PROCESS && view != CAPSYM_VIEW_THREAD;
}

/* What the lines are sorted by. */
static guint64
get_amount (const CapsymReport *report, const CapsymReportLine *line)
{
  return report->view >= CAPSYM_VIEW_TREE ? line->total_weight : line->self_weight;
}

static double
get_part (const CapsymReport *report, guint64 weight)
{
  return (double)weight / (double)report->stacks->total;
}

static const char *
get_colour (const CapsymReportLine *line)
{
  static const char *const colours[] = { [CAPSYM_KIND_UNKNOWN] = FAINT,
                                         [CAPSYM_KIND_JIT] = "32",
                                         [CAPSYM_KIND_KERNEL] = "36",
                                         [CAPSYM_KIND_PROCESS] = BOLD };
  return colours[line->module != NULL ? capsym_kind_of_module (line->module) : CAPSYM_KIND_PROCESS];
}

/* The column before the name. */
static char *
dup_context (const CapsymReport *report, const CapsymReportLine *line)
{
  if (report->view == CAPSYM_VIEW_THREAD)
    return g_strdup_printf ("%d/%d", line->task->pid, line->task->tid);
  if (report->view == CAPSYM_VIEW_PROCESS)
    return g_strdup_printf ("%d", line->task->pid);
  if (line->source == NULL)
    return capsym_text_dup_printable (line->module != NULL ? capsym_module_get_name (line->module)
                                                           : "");

  g_autofree char *file = capsym_text_dup_printable (capsym_path_get_name (line->source->file));
  return g_strdup_printf ("%s:%u", file, line->source->line);
}

static const char *
get_title (CapsymView view, gboolean of_context)
{
  static const char *const titles[][2] = {
    [CAPSYM_VIEW_FUNCTION] = { N_ ("Function"), N_ ("Module") },
    [CAPSYM_VIEW_MODULE] = { N_ ("Path"), N_ ("Module") },
    [CAPSYM_VIEW_PROCESS] = { N_ ("Process"), N_ ("PID") },
    [CAPSYM_VIEW_THREAD] = { N_ ("Thread"), N_ ("PID/TID") },
    [CAPSYM_VIEW_LINE] = { N_ ("Function"), N_ ("Line") },
    [CAPSYM_VIEW_TREE] = { N_ ("Calls"), N_ ("Module") },
    [CAPSYM_VIEW_CALLERS] = { N_ ("Callers"), N_ ("Module") },
  };
  return _ (titles[view][of_context]);
}

static void
put_percent (Screen *self, guint64 weight)
{
  char text[16];

  g_snprintf (text, sizeof text, "%.1f%%", 100 * get_part (self->report, weight));
  put_right (self, text, 7, weight == 0 ? FAINT : NULL);
}

static void
put_bar (Screen *self, double part)
{
  static const char *const eighths[] = { "", "▏", "▎", "▍", "▌", "▋", "▊", "▉" };
  const guint length = (guint)(part * BAR_WIDTH * 16 + 1) / 2;
  g_autoptr (GString) bar = g_string_new (NULL);

  for (guint i = 0; i < length / 8; i++)
    g_string_append (bar, "█");
  put_left (self, g_string_append (bar, eighths[length % 8])->str, BAR_WIDTH, "33");
}

/* Past the room there is, the depth is a number. */
static void
put_indent (Screen *self, guint depth)
{
  const guint room = MIN ((self->columns - self->used) / 2, MAX_INDENT);
  char number[16];

  move_to (self, self->used + MIN (2 * depth, room));
  if (2 * depth > room)
    {
      g_snprintf (number, sizeof number, "%u ", depth);
      put (self, number, FAINT);
    }
}

static void
print_line (Screen *self, const CapsymReportLine *line)
{
  const CapsymReport *report = self->report;
  g_autofree char *context = dup_context (report, line);
  g_autofree char *name = capsym_text_dup_printable (line->name);
  char amount[24];

  if (has_self (report->view))
    put_percent (self, line->self_weight);
  put_percent (self, line->total_weight);
  g_snprintf (amount, sizeof amount, "%" G_GUINT64_FORMAT, get_amount (report, line));
  put_right (self, amount, self->amount_width, NULL);
  move_to (self, self->used + 2);
  if (self->has_bars)
    put_bar (self, get_part (report, get_amount (report, line)));
  put_left (self, context, self->context_width, FAINT);
  put_indent (self, line->depth);
  put (self, name, get_colour (line));
  end_row (self);
}

static const char *
get_amount_title (const CapsymReport *report)
{
  return report->stacks->weight == CAPSYM_WEIGHT_BYTES ? _ ("Bytes") : _ ("Samples");
}

static void
print_heading (Screen *self)
{
  const CapsymView view = self->report->view;

  if (has_self (view))
    put_right (self, _ ("Self"), 7, BOLD);
  put_right (self, _ ("Total"), 7, BOLD);
  put_right (self, get_amount_title (self->report), self->amount_width, BOLD);
  move_to (self, self->used + 2 + (self->has_bars ? BAR_WIDTH + 2 : 0));
  put_left (self, get_title (view, TRUE), self->context_width, BOLD);
  put (self, get_title (view, FALSE), BOLD);
  end_row (self);
}

static Screen
open_screen (const CapsymReport *report)
{
  Screen self = { report, G_MAXUINT, G_MAXUINT };
  const char *no_colour = g_getenv ("NO_COLOR");
  struct winsize size;

  if (ioctl (STDOUT_FILENO, TIOCGWINSZ, &size) == 0)
    {
      const gboolean is_able = g_strcmp0 (g_getenv ("TERM"), "dumb") != 0;

      self.columns = size.ws_col > 0 ? size.ws_col : 80;
      self.rows = size.ws_row > 0 ? size.ws_row : 24;
      self.has_colour = is_able && (no_colour == NULL || *no_colour == '\0');
      self.has_bars
          = is_able && self.columns >= MIN_COLUMNS_FOR_BARS && report->view < CAPSYM_VIEW_TREE;
    }
  return self;
}

static void
choose_widths (Screen *self, guint n_lines)
{
  const CapsymReport *report = self->report;
  g_autofree char *total = g_strdup_printf ("%" G_GUINT64_FORMAT, report->stacks->total);

  self->amount_width = 2 + MAX (measure (total), measure (get_amount_title (report)));
  self->context_width = measure (get_title (report->view, TRUE));
  for (guint i = 0; i < n_lines; i++)
    {
      g_autofree char *context
          = dup_context (report, &g_array_index (report->lines, CapsymReportLine, i));
      self->context_width = MAX (self->context_width, measure (context));
    }
  self->context_width = MIN (self->context_width, MIN (self->columns / 5, MAX_MODULE_WIDTH));
}

void
capsym_report_print_text (const CapsymReport *self, int limit)
{
  Screen screen = open_screen (self);
  const guint fitting = self->view < CAPSYM_VIEW_TREE
                            ? MAX (screen.rows, 2 * N_OTHER_ROWS) - N_OTHER_ROWS
                            : G_MAXUINT;
  const guint n_lines = MIN (self->lines->len, limit > 0   ? (guint)limit
                                               : limit < 0 ? fitting
                                                           : G_MAXUINT);
  const guint n_more = self->lines->len - n_lines;

  choose_widths (&screen, n_lines);
  print_heading (&screen);
  for (guint i = 0; i < n_lines; i++)
    print_line (&screen, &g_array_index (self->lines, CapsymReportLine, i));
  if (n_more > 0 && limit < 0)
    {
      g_autofree char *note
          = g_strdup_printf (g_dngettext (GETTEXT_PACKAGE, "%u more line; --limit=0 shows all",
                                          "%u more lines; --limit=0 shows all", n_more),
                             n_more);
      put (&screen, note, FAINT);
      end_row (&screen);
    }
}
