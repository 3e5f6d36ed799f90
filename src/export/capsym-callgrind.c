/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Callgrind's format. Its readers add up the calls into a function to get its inclusive cost. So
 * a recursive call is given no cost, and each process is written as a function that calls the
 * outermost function of each of its stacks. */
#include "export/capsym-export-events-private.h"

#include "base/capsym-sort-private.h"
#include "base/capsym-text-private.h"
#include "profile/capsym-lookup-private.h"

#define UNKNOWN "???"
#define OWN_COST G_MAXUINT32

typedef struct
{
  guint32 from;   /* index of a stack frame, or the number of stack frames plus a task's index */
  guint32 callee; /* index of a function, or OWN_COST */
  guint32 metric;
} Call;

typedef struct
{
  guint64 weight;
  guint64 count;
  guint64 n_calls; /* unlike the other two, with recursive calls */
} Cost;

typedef struct
{
  const CapsymStacks *stacks;
  gboolean has_inlines;
  GString *text;
  CapsymInterner calls;
  GArray *costs;                  /* by call */
  const CapsymLine **first_lines; /* by function: its first known source line, or NULL */
  GHashTable *objects;            /* these three give each name's number */
  GHashTable *files;
  GHashTable *functions;
  GArray *columns;
  guint first_column; /* 1 leaves out a count that would mislead, as readers sort by it */
  guint64 *values;    /* by column: the numbers of the next line */
} Writer;

static void
add_cost (Writer *self, Call call, const CapsymTaskStack *row, gboolean is_recursive)
{
  const guint id = capsym_interner_add (&self->calls, &call, sizeof call);

  if (id == self->costs->len)
    g_array_set_size (self->costs, id + 1);

  Cost *cost = &g_array_index (self->costs, Cost, id);

  cost->n_calls += row->count;
  if (is_recursive)
    return;
  capsym_weight_add (&cost->weight, row->weight);
  cost->count += row->count;
}

static void
add_costs (Writer *self)
{
  const CapsymStacks *stacks = self->stacks;
  g_autofree guint *last_rows = g_new0 (guint, stacks->functions->len);
  guint process = 0;

  for (guint i = 0; i < stacks->rows->len; i++)
    {
      const CapsymTaskStack *row = capsym_stacks_get_row (stacks, i);
      const CapsymStack *stack = capsym_stacks_get_stack (stacks, row->stack);
      const guint metric = capsym_stacks_get_row_metric (stacks, row);

      /* The tasks of one process name, one for each metric, are one function. */
      if (!g_str_equal (capsym_stacks_get_task (stacks, row->task)->process_name,
                        capsym_stacks_get_task (stacks, process)->process_name))
        process = row->task;

      guint32 from = stacks->frames->len + process;

      for (guint j = 0; j < stack->depth; from = stack->frames[j++])
        {
          const guint function = capsym_stacks_get_frame (stacks, stack->frames[j])->function;

          add_cost (self, (Call){ from, function, metric }, row, last_rows[function] == i + 1);
          last_rows[function] = i + 1;
        }
      add_cost (self, (Call){ from, OWN_COST, metric }, row, FALSE);
    }
}

/* NULL where the file is not known. */
static const CapsymLine *
get_position (const Writer *self, const CapsymStackFrame *frame)
{
  const CapsymLine *line
      = self->has_inlines ? frame->location.line : capsym_line_get_outermost (frame->location.line);
  return line != NULL && line->file != NULL ? line : NULL;
}

static void
find_first_lines (Writer *self)
{
  for (guint i = 0; i < self->stacks->frames->len; i++)
    {
      const CapsymStackFrame *frame = capsym_stacks_get_frame (self->stacks, i);
      const CapsymLine *position = get_position (self, frame),
                       **first = &self->first_lines[frame->function];

      if (position != NULL
          && (*first == NULL
              || (position->file == (*first)->file && position->line > 0
                  && (position->line < (*first)->line || (*first)->line == 0))))
        *first = position;
    }
}

/* A name is spelled out once, and is its number from then on. */
static void
write_name (const Writer *self, const char *key, GHashTable *numbers, const char *name)
{
  guint number = GPOINTER_TO_UINT (g_hash_table_lookup (numbers, name));
  const gboolean is_new = number == 0;

  if (is_new)
    {
      number = g_hash_table_size (numbers) + 1;
      g_hash_table_insert (numbers, g_strdup (name), GUINT_TO_POINTER (number));
    }
  g_string_append_printf (self->text, "%s=(%u)", key, number);
  if (is_new)
    {
      g_autofree char *printable = g_strchug (capsym_text_dup_printable (name));
      g_string_append_printf (self->text, " %s", *printable != '\0' ? printable : UNKNOWN);
    }
  g_string_append_c (self->text, '\n');
}

static const char *
get_file (const CapsymLine *position)
{
  return position != NULL ? position->file : UNKNOWN;
}

static void
write_function (const Writer *self, guint index)
{
  const CapsymProfileFunction *function = capsym_stacks_get_function (self->stacks, index);

  write_name (self, "ob", self->objects, function->module->path);
  write_name (self, "fl", self->files, get_file (self->first_lines[index]));
  write_name (self, "fn", self->functions, function->name);
}

static void
write_process (const Writer *self, guint task)
{
  g_autofree char *name
      = g_strdup_printf ("[%s]", capsym_stacks_get_task (self->stacks, task)->process_name);

  write_name (self, "ob", self->objects, UNKNOWN);
  write_name (self, "fl", self->files, UNKNOWN);
  write_name (self, "fn", self->functions, name);
}

static void
write_call (const Writer *self, guint callee, guint64 n_calls, const char *current_file)
{
  const CapsymProfileFunction *function = capsym_stacks_get_function (self->stacks, callee);
  const CapsymLine *first_line = self->first_lines[callee];

  write_name (self, "cob", self->objects, function->module->path);

  /* callgrind_annotate takes the working folder off the path in `fl=` but not in `cfi=`, and then
   * lists the function under both paths. */
  if (!g_str_equal (get_file (first_line), current_file))
    write_name (self, "cfi", self->files, get_file (first_line));
  write_name (self, "cfn", self->functions, function->name);
  g_string_append_printf (self->text, "calls=%" G_GUINT64_FORMAT " %u\n", n_calls,
                          first_line != NULL ? first_line->line : 0);
}

/* Ends a line with the values, and resets them. */
static void
write_values (const Writer *self)
{
  for (guint i = self->first_column; i < self->columns->len; i++)
    capsym_append_number (g_string_append_c (self->text, ' '), self->values[i]);
  g_string_append_c (self->text, '\n');
  memset (self->values, 0, self->columns->len * sizeof *self->values);
}

static void
write_totals (const Writer *self, const char *key)
{
  for (guint i = 0; i < self->stacks->rows->len; i++)
    {
      const CapsymTaskStack *row = capsym_stacks_get_row (self->stacks, i);

      capsym_export_columns_add (self->columns, self->values,
                                 capsym_stacks_get_row_metric (self->stacks, row), row->count,
                                 row->weight);
    }
  g_string_append (self->text, key);
  write_values (self);
}

static gboolean
write_costs (const Writer *self, CapsymExportFile *output, GError **error)
{
  const guint n_frames = self->stacks->frames->len, n_calls = self->calls.n_keys;
  g_autofree CapsymSortItem *order = g_new (CapsymSortItem, n_calls);
  guint current = G_MAXUINT; /* the function or process being written */
  const char *file = UNKNOWN;

  for (guint i = 0; i < n_calls; i++)
    {
      const Call *call = capsym_interner_get (&self->calls, i);
      order[i] = (CapsymSortItem){ (guint64)call->from << 32 | (guint32)(call->callee + 1), i };
    }
  capsym_sort_items (order, n_calls);

  for (guint i = 0, end = 0; i < n_calls; i = end)
    {
      const Call *call = capsym_interner_get (&self->calls, order[i].value);
      const CapsymStackFrame *frame
          = call->from < n_frames ? capsym_stacks_get_frame (self->stacks, call->from) : NULL;
      const CapsymLine *position = frame != NULL ? get_position (self, frame) : NULL;
      const guint owner = frame != NULL ? frame->function : call->from;

      if (owner != current)
        {
          g_string_append_c (self->text, '\n');
          if (frame != NULL)
            write_function (self, owner);
          else
            write_process (self, owner - n_frames);
          file = get_file (frame != NULL ? self->first_lines[owner] : NULL);
          current = owner;
        }
      if (position != NULL && !g_str_equal (position->file, file))
        write_name (self, "fi", self->files, file = position->file);

      guint64 n_made = 0;
      for (; end < n_calls && order[end].key == order[i].key; end++)
        {
          const Call *same = capsym_interner_get (&self->calls, order[end].value);
          const Cost *cost = &g_array_index (self->costs, Cost, order[end].value);

          capsym_export_columns_add (self->columns, self->values, same->metric, cost->count,
                                     cost->weight);
          n_made += cost->n_calls;
        }
      if (call->callee != OWN_COST)
        write_call (self, call->callee, n_made, file);
      capsym_append_number (self->text, position != NULL ? position->line : 0);
      write_values (self);
      if (!capsym_export_file_write (output, self->text, error))
        return FALSE;
    }
  write_totals (self, "\ntotals:");
  return capsym_export_file_write (output, self->text, error);
}

static GHashTable *
new_numbers (void)
{
  return g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
}

/* The format allows only a word, such as `cpu_clock_ns`. @taken has the names so far. */
static char *
dup_column_name (const CapsymExportColumn *column, GHashTable *taken)
{
  const CapsymEvent *event = column->event;
  const char *suffix = column->is_count                         ? "_samples"
                       : event->unit == CAPSYM_UNIT_NANOSECONDS ? "_ns"
                       : event->unit == CAPSYM_UNIT_BYTES       ? "_bytes"
                                                                : "";
  g_autofree char *word = g_strcanon (
      g_strconcat (g_ascii_isalpha (*event->name) ? "" : "e", event->name, suffix, NULL),
      G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');

  if (column->is_count ? column->metric == 0 : g_str_equal (event->name, CAPSYM_EVENT_ALLOCATIONS))
    {
      g_free (word);
      word = g_strdup (column->is_count ? "Samples" : "Bytes");
    }

  char *name = g_strdup (word);
  for (guint n = g_hash_table_size (taken); g_hash_table_contains (taken, name); n++)
    {
      g_free (name);
      name = g_strdup_printf ("%s_%u", word, n);
    }
  g_hash_table_add (taken, g_strdup (name));
  return name;
}

static void
write_header (const Writer *self, const CapsymExport *export)
{
  g_autoptr (GPtrArray) description = capsym_export_list_description (export);
  g_autofree char *command = capsym_profile_dup_command_line (export->profile);
  g_autoptr (GHashTable) taken = new_numbers ();
  g_autoptr (GString) names = g_string_new (NULL);

  g_string_append (self->text,
                   "# callgrind format\nversion: 1\ncreator: capsym " PACKAGE_VERSION "\n");
  if (command != NULL)
    g_string_append_printf (self->text, "cmd: %s\n", command);
  for (guint i = 0; i < description->len; i++)
    g_string_append_printf (self->text, "desc: %s\n", (const char *)description->pdata[i]);
  g_string_append (self->text, "positions: line\n");
  for (guint i = self->first_column; i < self->columns->len; i++)
    {
      const CapsymExportColumn *column = &g_array_index (self->columns, CapsymExportColumn, i);
      g_autofree char *name = dup_column_name (column, taken);

      g_string_append_printf (self->text, "event: %s : %s (%s)\n", name, column->event->name,
                              column->is_count ? "samples"
                                               : capsym_unit_get_keyword (column->event->unit));
      g_string_append_printf (names, " %s", name);
    }
  g_string_append_printf (self->text, "events:%s\n", names->str);
  write_totals (self, "summary:");
}

gboolean
capsym_write_callgrind (CapsymExport *export, GError **error)
{
  const CapsymStacks *stacks = export->stacks;
  g_autoptr (GHashTable) objects = new_numbers ();
  g_autoptr (GHashTable) files = new_numbers ();
  g_autoptr (GHashTable) functions = new_numbers ();
  g_autoptr (GArray) costs = g_array_new (FALSE, TRUE, sizeof (Cost));
  g_autofree const CapsymLine **first_lines = g_new0 (const CapsymLine *, stacks->functions->len);
  g_autoptr (GString) text = g_string_new (NULL);
  g_autoptr (GArray) columns = capsym_export_list_columns (stacks);
  g_autofree guint64 *values = g_new0 (guint64, columns->len);
  Writer writer = {
    .stacks = stacks,
    .has_inlines = export->profile->filter->inlines,
    .text = text,
    .costs = costs,
    .first_lines = first_lines,
    .objects = objects,
    .files = files,
    .functions = functions,
    .columns = columns,
    .first_column = stacks->metric.weight == CAPSYM_WEIGHT_BYTES
                            || (stacks->metric.weight == CAPSYM_WEIGHT_EVENTS
                                && stacks->metric.event->period == 0)
                        ? 1
                        : 0,
    .values = values,
  };

  add_costs (&writer);
  find_first_lines (&writer);
  write_header (&writer, export);

  const gboolean is_written = write_costs (&writer, export->file, error);
  capsym_interner_clear (&writer.calls);
  return is_written;
}
