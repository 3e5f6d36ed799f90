/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "cli/capsym-report-private.h"

#include "base/capsym-text-private.h"
#include "cli/capsym-screen-private.h"

#define MAX_MODULE_WIDTH 28
#define MAX_INDENT 200

typedef struct
{
  const CapsymReport *report;
  CapsymScreen *screen;
  guint *amount_widths; /* by column */
  guint state_width;
  guint context_width;
} Table;

static gboolean
has_self (CapsymView view)
{
  return view != CAPSYM_VIEW_CALLERS && view != CAPSYM_VIEW_PROCESS && view != CAPSYM_VIEW_THREAD
         && view != CAPSYM_VIEW_VARIABLE;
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
  static const char *const colours[] = { [CAPSYM_KIND_UNKNOWN] = CAPSYM_FAINT,
                                         [CAPSYM_KIND_JIT] = "32",
                                         [CAPSYM_KIND_KERNEL] = "36",
                                         [CAPSYM_KIND_PROCESS] = CAPSYM_BOLD };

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
    [CAPSYM_VIEW_VARIABLE] = { N_ ("Variable"), N_ ("Module") },
    [CAPSYM_VIEW_TREE] = { N_ ("Calls"), N_ ("Module") },
    [CAPSYM_VIEW_CALLERS] = { N_ ("Callers"), N_ ("Module") },
  };
  return _ (titles[view][of_context]);
}

static void
put_percent (Table *self, guint column, guint64 weight)
{
  char text[16];

  g_snprintf (text, sizeof text, "%.1f%%", 100 * get_part (self->report, column, weight));
  capsym_screen_put_right (self->screen, text, 7, weight == 0 ? CAPSYM_FAINT : NULL);
}

static gboolean
is_time (const Table *self, guint column)
{
  CapsymProfile *profile = capsym_report_get_column (self->report, column)->profile;

  return self->screen->columns != G_MAXUINT
         && capsym_profile_get_weight (profile) == CAPSYM_WEIGHT_EVENTS
         && capsym_event_get_unit (capsym_profile_get_event (profile)) == CAPSYM_UNIT_NANOSECONDS;
}

static char *
dup_seconds (guint64 ns)
{
  return g_strdup_printf (_ ("%.3f s"), (double)ns / CAPSYM_NS_PER_SECOND);
}

/* A terminal gets times, in one unit for the whole column. Anything else gets the plain number. */
static char *
dup_amount (const Table *self, guint column, guint64 amount)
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
put_state_times (Table *self, const CapsymStateTimes *times)
{
  for (guint state = 0; state < CAPSYM_N_STATES; state++)
    {
      g_autofree char *text = dup_seconds (times->ns[state]);

      capsym_screen_put_right (self->screen, text, self->state_width,
                               times->ns[state] == 0 ? CAPSYM_FAINT : NULL);
      capsym_screen_move_to (self->screen, self->screen->used + 2);
    }
}

/* Where the indentation would not fit, the depth is printed as a number. */
static void
put_indent (Table *self, guint depth)
{
  const guint room = MIN ((self->screen->columns - self->screen->used) / 2, MAX_INDENT);
  char number[16];

  capsym_screen_move_to (self->screen, self->screen->used + MIN (2 * depth, room));
  if (2 * depth > room)
    {
      g_snprintf (number, sizeof number, "%u ", depth);
      capsym_screen_put (self->screen, number, CAPSYM_FAINT);
    }
}

static void
print_row (Table *self, const CapsymReportRow *row)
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
      capsym_screen_put_right (self->screen, amount, self->amount_widths[i], NULL);
      capsym_screen_move_to (self->screen, self->screen->used + 2);
    }
  if (report->state_times != NULL)
    put_state_times (self, capsym_report_get_state_times (report, row));
  if (self->screen->has_bars)
    capsym_screen_put_bar (
        self->screen,
        get_part (report, 0, get_amount (report, capsym_report_get_cell (report, row, 0))));
  capsym_screen_put_left (self->screen, context, self->context_width, CAPSYM_FAINT);
  put_indent (self, row->depth);
  capsym_screen_put (self->screen, capsym_entry_get_name (row->entry), get_colour (row->entry));
  capsym_screen_end_row (self->screen);
}

static const char *
get_amount_title (const Table *self, guint column)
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
print_heading (Table *self)
{
  const CapsymView view = self->report->view;

  for (guint i = 0; i < self->report->columns->len; i++)
    {
      if (has_self (view))
        capsym_screen_put_right (self->screen, _ ("Self"), 7, CAPSYM_BOLD);
      capsym_screen_put_right (self->screen, _ ("Total"), 7, CAPSYM_BOLD);
      capsym_screen_put_right (self->screen, get_amount_title (self, i), self->amount_widths[i],
                               CAPSYM_BOLD);
      capsym_screen_move_to (self->screen, self->screen->used + 2);
    }
  for (guint state = 0; self->report->state_times != NULL && state < CAPSYM_N_STATES; state++)
    {
      capsym_screen_put_right (self->screen, get_state_title (state), self->state_width,
                               CAPSYM_BOLD);
      capsym_screen_move_to (self->screen, self->screen->used + 2);
    }
  capsym_screen_move_to (self->screen,
                         self->screen->used + (self->screen->has_bars ? CAPSYM_BAR_WIDTH + 2 : 0));
  capsym_screen_put_left (self->screen, get_title (view, TRUE), self->context_width, CAPSYM_BOLD);
  capsym_screen_put (self->screen, get_title (view, FALSE), CAPSYM_BOLD);
  capsym_screen_end_row (self->screen);
}

static guint
measure_states (const GArray *state_times)
{
  guint64 longest_ns = 0;
  guint width = 0;

  for (guint state = 0; state < CAPSYM_N_STATES; state++)
    {
      width = MAX (width, capsym_screen_measure (get_state_title (state)));
      for (guint i = 0; i < state_times->len; i++)
        longest_ns = MAX (longest_ns, g_array_index (state_times, CapsymStateTimes, i).ns[state]);
    }

  g_autofree char *longest = dup_seconds (longest_ns);

  return MAX (width, capsym_screen_measure (longest));
}

static void
choose_widths (Table *self, guint n_lines)
{
  const CapsymReport *report = self->report;

  for (guint i = 0; i < report->columns->len; i++)
    {
      g_autofree char *total = dup_amount (self, i, capsym_report_get_column (report, i)->total);

      self->amount_widths[i] = 2
                               + MAX (capsym_screen_measure (total),
                                      capsym_screen_measure (get_amount_title (self, i)));
    }
  if (report->state_times != NULL)
    self->state_width = measure_states (report->state_times);

  self->context_width = capsym_screen_measure (get_title (report->view, TRUE));
  for (guint i = 0; i < n_lines; i++)
    {
      g_autofree char *context
          = dup_context (report, g_array_index (report->rows, CapsymReportRow, i).entry);
      self->context_width = MAX (self->context_width, capsym_screen_measure (context));
    }
  self->context_width
      = MIN (self->context_width, MIN (self->screen->columns / 5, MAX_MODULE_WIDTH));
}

void
capsym_report_print_text (const CapsymReport *self, int limit)
{
  CapsymScreen screen = capsym_screen_open ();
  g_autofree guint *amount_widths = g_new (guint, self->columns->len);
  Table table = { self, &screen, amount_widths };
  const guint fitting = self->view < CAPSYM_VIEW_TREE ? screen.table_rows : G_MAXUINT;
  const guint n_lines = MIN (self->rows->len, limit > 0   ? (guint)limit
                                              : limit < 0 ? fitting
                                                          : G_MAXUINT);

  screen.has_bars
      &= self->view < CAPSYM_VIEW_TREE && self->columns->len == 1 && self->state_times == NULL;
  choose_widths (&table, n_lines);
  print_heading (&table);
  for (guint i = 0; i < n_lines; i++)
    print_row (&table, &g_array_index (self->rows, CapsymReportRow, i));
  if (n_lines < self->rows->len && limit < 0)
    capsym_screen_say_more (&screen, self->rows->len - n_lines);
}
