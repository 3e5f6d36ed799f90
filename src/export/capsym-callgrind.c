/* Callgrind's format. Its readers add up the calls into a function to get its inclusive cost. So
 * a recursive call is given no cost, and each process is written as a function that calls the
 * outermost function of each of its stacks. */
#include "export/capsym-export-private.h"

#include "base/capsym-sort-private.h"
#include "base/capsym-text-private.h"
#include "profile/capsym-lookup-private.h"

#define UNKNOWN "???"
#define OWN_COST G_MAXUINT32

typedef struct
{
  guint32 from;   /* index of a stack frame, or the number of stack frames plus a task's index */
  guint32 callee; /* index of a function, or OWN_COST */
} Call;

typedef struct
{
  guint64 weight;
  guint64 count;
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
} Writer;

static void
add_cost (Writer *self, Call call, guint64 weight, guint64 count)
{
  const guint id = capsym_interner_add (&self->calls, &call, sizeof call);

  if (id == self->costs->len)
    g_array_set_size (self->costs, id + 1);
  capsym_weight_add (&g_array_index (self->costs, Cost, id).weight, weight);
  g_array_index (self->costs, Cost, id).count += count;
}

static void
add_costs (Writer *self)
{
  const CapsymStacks *stacks = self->stacks;
  g_autofree guint *last_stacks = g_new0 (guint, stacks->functions->len);

  for (guint i = 0; i < stacks->stacks->len; i++)
    {
      const CapsymStack *stack = capsym_stacks_get_stack (stacks, i);

      for (guint j = 0; j < stack->depth; j++)
        {
          const guint function = capsym_stacks_get_frame (stacks, stack->frames[j])->function;

          if (j > 0)
            add_cost (self, (Call){ stack->frames[j - 1], function },
                      last_stacks[function] != i + 1 ? stack->weight : 0, stack->count);
          last_stacks[function] = i + 1;
        }
      add_cost (self, (Call){ stack->frames[stack->depth - 1], OWN_COST }, stack->weight, 0);
    }
  for (guint i = 0; i < stacks->rows->len; i++)
    {
      const CapsymTaskStack *row = capsym_stacks_get_row (stacks, i);
      const guint outermost = capsym_stacks_get_stack (stacks, row->stack)->frames[0];

      add_cost (self,
                (Call){ stacks->frames->len + row->task,
                        capsym_stacks_get_frame (stacks, outermost)->function },
                row->weight, row->count);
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
write_function (const Writer *self, guint index, gboolean is_callee)
{
  const CapsymProfileFunction *function = capsym_stacks_get_function (self->stacks, index);

  write_name (self, is_callee ? "cob" : "ob", self->objects, function->module->path);
  write_name (self, is_callee ? "cfi" : "fl", self->files, get_file (self->first_lines[index]));
  write_name (self, is_callee ? "cfn" : "fn", self->functions, function->name);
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
write_cost (const Writer *self, guint32 callee, const Cost *cost, const CapsymLine *position)
{
  if (callee != OWN_COST)
    {
      write_function (self, callee, TRUE);
      g_string_append_printf (self->text, "calls=%" G_GUINT64_FORMAT " %u\n", cost->count,
                              self->first_lines[callee] != NULL ? self->first_lines[callee]->line
                                                                : 0);
    }
  g_string_append_printf (self->text, "%u %" G_GUINT64_FORMAT "\n",
                          position != NULL ? position->line : 0, cost->weight);
}

static gboolean
write_costs (const Writer *self, CapsymExportFile *output, GError **error)
{
  const guint n_frames = self->stacks->frames->len, n_calls = self->calls.n_keys;
  g_autofree CapsymSortItem *order = g_new (CapsymSortItem, n_calls);
  guint current = G_MAXUINT; /* the function or process being written */
  const char *file = NULL;

  for (guint i = 0; i < n_calls; i++)
    {
      const Call *call = capsym_interner_get (&self->calls, i);
      order[i] = (CapsymSortItem){ (guint64)call->from << 32 | (guint32)(call->callee + 1), i };
    }
  capsym_sort_items (order, n_calls);

  for (guint i = 0; i < n_calls; i++)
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
            write_function (self, owner, FALSE);
          else
            write_process (self, owner - n_frames);
          file = get_file (frame != NULL ? self->first_lines[owner] : NULL);
          current = owner;
        }
      if (position != NULL && !g_str_equal (position->file, file))
        write_name (self, "fi", self->files, file = position->file);
      write_cost (self, call->callee, &g_array_index (self->costs, Cost, order[i].value), position);
      if (!capsym_export_file_write (output, self->text, error))
        return FALSE;
    }
  g_string_append_printf (self->text, "\ntotals: %" G_GUINT64_FORMAT "\n", self->stacks->total);
  return capsym_export_file_write (output, self->text, error);
}

static GHashTable *
new_numbers (void)
{
  return g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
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
  Writer writer
      = { stacks,   export->filter->inlines, text, { 0 }, costs, first_lines, objects, files,
          functions };

  add_costs (&writer);
  find_first_lines (&writer);
  g_string_append_printf (writer.text,
                          "# callgrind format\nversion: 1\ncreator: capsym " PACKAGE_VERSION
                          "\npositions: line\nevents: %s\nsummary: %" G_GUINT64_FORMAT "\n",
                          stacks->metric.weight == CAPSYM_WEIGHT_BYTES ? "Bytes" : "Samples",
                          stacks->total);

  const gboolean is_written = write_costs (&writer, export->file, error);
  capsym_interner_clear (&writer.calls);
  return is_written;
}
