#include "cli/capsym-report-private.h"

#include "base/capsym-text-private.h"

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
  guint *amount_widths; /* by column */
  guint state_width;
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

/* What the rows are sorted by. */
static guint64
get_amount (const CapsymReport *report, const CapsymReportCell *cell)
{
  return report->view >= CAPSYM_VIEW_TREE ? cell->total_weight : cell->self_weight;
}

static double
get_part (const CapsymReport *report, guint column, guint64 weight)
{
  return (double)weight / (double)MAX (capsym_report_get_column (report, column)->total, 1);
}

static const char *
get_colour (CapsymEntry *entry)
{
  static const char *const colours[] = { [CAPSYM_KIND_UNKNOWN] = FAINT,
                                         [CAPSYM_KIND_JIT] = "32",
                                         [CAPSYM_KIND_KERNEL] = "36",
                                         [CAPSYM_KIND_PROCESS] = BOLD };

  return colours[capsym_entry_get_kind (entry)];
}

/* The text before the name: the ids, the line or the module. */
static char *
dup_context (const CapsymReport *report, CapsymEntry *entry)
{
  const char *file = capsym_entry_get_file (entry), *module = capsym_entry_get_module (entry);

  if (report->view == CAPSYM_VIEW_THREAD)
    return g_strdup_printf ("%d/%d", capsym_entry_get_pid (entry), capsym_entry_get_tid (entry));
  if (report->view == CAPSYM_VIEW_PROCESS)
    return g_strdup_printf ("%d", capsym_entry_get_pid (entry));
  if (file != NULL)
    return g_strdup_printf ("%s:%u", capsym_path_get_name (file), capsym_entry_get_line (entry));
  return g_strdup (*module == '[' ? module : capsym_path_get_name (module));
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
put_percent (Screen *self, guint column, guint64 weight)
{
  char text[16];

  g_snprintf (text, sizeof text, "%.1f%%", 100 * get_part (self->report, column, weight));
  put_right (self, text, 7, weight == 0 ? FAINT : NULL);
}

static gboolean
is_time (const Screen *self, guint column)
{
  CapsymProfile *profile = capsym_report_get_column (self->report, column)->profile;

  return self->columns != G_MAXUINT && capsym_profile_get_weight (profile) == CAPSYM_WEIGHT_EVENTS
         && capsym_event_get_unit (capsym_profile_get_event (profile)) == CAPSYM_UNIT_NANOSECONDS;
}

static char *
dup_seconds (guint64 ns)
{
  return g_strdup_printf (_ ("%.3f s"), (double)ns / CAPSYM_NS_PER_SECOND);
}

/* A terminal gets times, in one unit for the whole column. Anything else gets the plain number. */
static char *
dup_amount (const Screen *self, guint column, guint64 amount)
{
  if (!is_time (self, column))
    return g_strdup_printf ("%" G_GUINT64_FORMAT, amount);
  if (capsym_report_get_column (self->report, column)->total >= CAPSYM_NS_PER_SECOND)
    return dup_seconds (amount);
  return g_strdup_printf (_ ("%.3f ms"), (double)amount / CAPSYM_NS_PER_MS);
}

static const char *
get_state_title (guint state)
{
  static const char *const titles[CAPSYM_N_STATES]
      = { N_ ("Running"), N_ ("Ready"), N_ ("Blocked") };

  return _ (titles[state]);
}

static void
put_state_times (Screen *self, const CapsymStateTimes *times)
{
  for (guint state = 0; state < CAPSYM_N_STATES; state++)
    {
      g_autofree char *text = dup_seconds (times->ns[state]);

      put_right (self, text, self->state_width, times->ns[state] == 0 ? FAINT : NULL);
      move_to (self, self->used + 2);
    }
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

/* Where the indentation would not fit, the depth is printed as a number. */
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
print_row (Screen *self, const CapsymReportRow *row)
{
  const CapsymReport *report = self->report;
  g_autofree char *context = dup_context (report, row->entry);

  for (guint i = 0; i < report->columns->len; i++)
    {
      const CapsymReportCell *cell = capsym_report_get_cell (report, row, i);
      g_autofree char *amount = dup_amount (self, i, get_amount (report, cell));

      if (has_self (report->view))
        put_percent (self, i, cell->self_weight);
      put_percent (self, i, cell->total_weight);
      put_right (self, amount, self->amount_widths[i], NULL);
      move_to (self, self->used + 2);
    }
  if (report->state_times != NULL)
    put_state_times (self, capsym_report_get_state_times (report, row));
  if (self->has_bars)
    put_bar (self,
             get_part (report, 0, get_amount (report, capsym_report_get_cell (report, row, 0))));
  put_left (self, context, self->context_width, FAINT);
  put_indent (self, row->depth);
  put (self, capsym_entry_get_name (row->entry), get_colour (row->entry));
  end_row (self);
}

static const char *
get_amount_title (const Screen *self, guint column)
{
  const CapsymReport *report = self->report;
  CapsymProfile *profile = capsym_report_get_column (report, column)->profile;
  CapsymEvent *event = capsym_profile_get_event (profile);

  if (report->columns->len > 1)
    return capsym_event_get_name (event);
  if (capsym_profile_get_weight (profile) == CAPSYM_WEIGHT_SAMPLES)
    return _ ("Samples");
  if (is_time (self, column))
    return _ ("Time");
  return capsym_event_get_unit (event) == CAPSYM_UNIT_BYTES         ? _ ("Bytes")
         : capsym_event_get_unit (event) == CAPSYM_UNIT_NANOSECONDS ? _ ("Nanoseconds")
                                                                    : _ ("Events");
}

static void
print_heading (Screen *self)
{
  const CapsymView view = self->report->view;

  for (guint i = 0; i < self->report->columns->len; i++)
    {
      if (has_self (view))
        put_right (self, _ ("Self"), 7, BOLD);
      put_right (self, _ ("Total"), 7, BOLD);
      put_right (self, get_amount_title (self, i), self->amount_widths[i], BOLD);
      move_to (self, self->used + 2);
    }
  for (guint state = 0; self->report->state_times != NULL && state < CAPSYM_N_STATES; state++)
    {
      put_right (self, get_state_title (state), self->state_width, BOLD);
      move_to (self, self->used + 2);
    }
  move_to (self, self->used + (self->has_bars ? BAR_WIDTH + 2 : 0));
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
      self.has_bars = is_able && self.columns >= MIN_COLUMNS_FOR_BARS
                      && report->view < CAPSYM_VIEW_TREE && report->columns->len == 1
                      && report->state_times == NULL;
    }
  return self;
}

static guint
measure_states (const GArray *state_times)
{
  guint64 longest_ns = 0;
  guint width = 0;

  for (guint state = 0; state < CAPSYM_N_STATES; state++)
    {
      width = MAX (width, measure (get_state_title (state)));
      for (guint i = 0; i < state_times->len; i++)
        longest_ns = MAX (longest_ns, g_array_index (state_times, CapsymStateTimes, i).ns[state]);
    }

  g_autofree char *longest = dup_seconds (longest_ns);

  return MAX (width, measure (longest));
}

static void
choose_widths (Screen *self, guint n_lines)
{
  const CapsymReport *report = self->report;

  for (guint i = 0; i < report->columns->len; i++)
    {
      g_autofree char *total = dup_amount (self, i, capsym_report_get_column (report, i)->total);

      self->amount_widths[i] = 2 + MAX (measure (total), measure (get_amount_title (self, i)));
    }
  if (report->state_times != NULL)
    self->state_width = measure_states (report->state_times);

  self->context_width = measure (get_title (report->view, TRUE));
  for (guint i = 0; i < n_lines; i++)
    {
      g_autofree char *context
          = dup_context (report, g_array_index (report->rows, CapsymReportRow, i).entry);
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
  const guint n_lines = MIN (self->rows->len, limit > 0   ? (guint)limit
                                              : limit < 0 ? fitting
                                                          : G_MAXUINT);
  const guint n_more = self->rows->len - n_lines;

  g_autofree guint *amount_widths = screen.amount_widths = g_new (guint, self->columns->len);

  choose_widths (&screen, n_lines);
  print_heading (&screen);
  for (guint i = 0; i < n_lines; i++)
    print_row (&screen, &g_array_index (self->rows, CapsymReportRow, i));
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
