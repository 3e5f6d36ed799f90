/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A report is a table, which is filled through the library's public API and then printed as text or
 * as JSON. It has a column of weights for each event. */
#pragma once

#include "cli/capsym-cli-private.h"

/* The groupings come first, with the same values. */
typedef enum
{
  CAPSYM_VIEW_FUNCTION = CAPSYM_GROUPING_FUNCTION,
  CAPSYM_VIEW_MODULE = CAPSYM_GROUPING_MODULE,
  CAPSYM_VIEW_PROCESS = CAPSYM_GROUPING_PROCESS,
  CAPSYM_VIEW_THREAD = CAPSYM_GROUPING_THREAD,
  CAPSYM_VIEW_LINE = CAPSYM_GROUPING_LINE,
  CAPSYM_VIEW_VARIABLE = CAPSYM_GROUPING_VARIABLE,
  CAPSYM_VIEW_TIME, /* these two are no tables of entries, and print themselves */
  CAPSYM_VIEW_MARK,
  CAPSYM_VIEW_TREE,
  CAPSYM_VIEW_CALLERS,
} CapsymView;

typedef struct
{
  CapsymProfile *profile;
  guint64 total;
} CapsymReportColumn;

typedef struct
{
  guint64 self_weight;
  guint64 total_weight;
} CapsymReportCell;

typedef struct
{
  CapsymEntry *entry; /* for its name and kind; the weights are in the cells */
  guint depth;        /* in a tree */
  guint first_cell;
} CapsymReportRow;

#define CAPSYM_N_STATES 3

/* Running, ready and blocked. */
typedef struct
{
  guint64 ns[CAPSYM_N_STATES];
} CapsymStateTimes;

typedef struct
{
  CapsymView view;
  GArray *columns;
  GArray *rows;
  GArray *cells;             /* for each row, one for each column */
  GPtrArray *entries;        /* keeps those of the rows */
  GPtrArray *stack_warnings; /* of cut stacks, and of waits without one */

  /* By thread in a capture with waits, each row also has its time in each state. Otherwise NULL. */
  GArray *state_times; /* CapsymStateTimes, by row */
} CapsymReport;

/* Borrows @profiles, of which the trees take only one. @callee is for the view of callers. Rows
 * whose total is below @min_percent in every column are left out. */
gboolean capsym_report_fill (CapsymReport *self, CapsymView view, const GPtrArray *profiles,
                             const char *callee, double min_percent, GError **error);

/* Fills the view by thread, with `state_times` and one row for each thread. @profile is of a
 * capture that has `wall`, and @filter is its filter. */
gboolean capsym_report_fill_thread_states (CapsymReport *self, CapsymProfile *profile,
                                           const CapsymFilter *filter, double min_percent,
                                           GError **error);

/* For those two: a table without rows, and a row whose cells are zero. */
void capsym_report_init (CapsymReport *self, CapsymView view);
CapsymReportRow *capsym_report_add_row (CapsymReport *self, CapsymEntry *entry, guint depth);

void capsym_report_clear (CapsymReport *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CapsymReport, capsym_report_clear)

static inline CapsymReportColumn *
capsym_report_get_column (const CapsymReport *self, guint column)
{
  return &g_array_index (self->columns, CapsymReportColumn, column);
}

static inline CapsymReportCell *
capsym_report_get_cell (const CapsymReport *self, const CapsymReportRow *row, guint column)
{
  return &g_array_index (self->cells, CapsymReportCell, row->first_cell + column);
}

/* NULL if the report has none. */
static inline const CapsymStateTimes *
capsym_report_get_state_times (const CapsymReport *self, const CapsymReportRow *row)
{
  return self->state_times != NULL ? &g_array_index (
             self->state_times, CapsymStateTimes, row - (const CapsymReportRow *)self->rows->data)
                                   : NULL;
}

/* A @limit of 0 is all rows, and -1 as many as a terminal shows of a table. */
void capsym_report_print_text (const CapsymReport *self, int limit);

/* @filter is named in the output. A @limit of 0 or less is all rows. */
void capsym_report_print_json (const CapsymReport *self, const CapsymFilter *filter, int limit);

/* As --by spells it. */
const char *capsym_view_get_name (CapsymView view);

/* These return the exit status. A @slice_ns of 0 lets capsym choose. */
int capsym_report_print_slices (CapsymProfile *profile, const CapsymFilter *filter, gint64 slice_ns,
                                int limit, gboolean json, const char *path);
int capsym_report_print_marks (CapsymProfile *profile, const CapsymFilter *filter, int limit,
                               gboolean json, const char *path);

#if HAVE_JSON
/* What the JSON of every view begins with. */
JsonBuilder *capsym_report_begin_json (CapsymView view, const CapsymReportColumn *column,
                                       const CapsymFilter *filter, const GPtrArray *stack_warnings);
#endif
