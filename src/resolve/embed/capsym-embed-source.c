/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Cuts the text of each function, and of the functions inlined into it, out of its source files. */
#include "resolve/embed/capsym-source-search-private.h"

/* The lines that have code of one function, inlined or not, in one file. */
typedef struct
{
  const char *file;
  guint32 start_line;
  guint32 first;
  guint32 last;
} Span;

static void
add_spans (GArray *spans, const CapsymLine *line)
{
  for (; line != NULL; line = line->caller)
    if (line->file != NULL && line->line != 0)
      g_array_append_vals (spans, &(Span){ line->file, line->start_line, line->line, line->line },
                           1);
}

static int
compare_spans (gconstpointer a, gconstpointer b)
{
  const Span *left = a, *right = b;

  return left->file != right->file ? strcmp (left->file, right->file)
         : left->start_line != right->start_line
             ? CAPSYM_COMPARE (left->start_line, right->start_line)
             : CAPSYM_COMPARE (left->first, right->first);
}

/* Lines are joined where they are known to be of one function. */
static void
join_spans (GArray *spans)
{
  Span *all = (Span *)spans->data;
  guint n_kept = 0;

  g_array_sort (spans, compare_spans);
  for (guint i = 0; i < spans->len; i++)
    {
      Span *last = n_kept > 0 ? &all[n_kept - 1] : NULL;

      if (last != NULL && g_str_equal (last->file, all[i].file)
          && last->start_line == all[i].start_line
          && (last->start_line != 0 || all[i].first - last->last <= 1))
        last->last = all[i].last;
      else
        all[n_kept++] = all[i];
    }
  g_array_set_size (spans, n_kept);
}

/* A file's lines come from its DWARF as it is now, never from what the capture says. */
static GArray *
list_spans (const CapsymEmbedModule *self, const CapsymFunction *function)
{
  GArray *spans = g_array_new (FALSE, FALSE, sizeof (Span));
  const CapsymOffsetRange *range;

  for (guint64 offset = function->offset;
       self->whole != NULL && offset - function->offset < function->size
       && (range = capsym_module_find_range (self->whole, offset)) != NULL;
       offset = range->last + 1)
    add_spans (spans, range->line);
  for (guint i = 0; self->whole == NULL && i < function->module->ranges->len; i++)
    {
      range = &g_array_index (function->module->ranges, CapsymOffsetRange, i);
      if (g_str_equal (range->function->name, function->name))
        add_spans (spans, range->line);
    }
  join_spans (spans);
  return spans;
}

void
capsym_embed_module_add_source (CapsymEmbedModule *self)
{
  g_autoptr (CapsymSourceSearch) search = capsym_source_search_new (self);

  for (guint i = 0; i < self->functions->len; i++)
    {
      CapsymHotFunction *hot = self->functions->pdata[i];
      g_autoptr (GArray) spans = list_spans (self, hot->function);
      g_autoptr (GString) excerpt = g_string_new (NULL);

      for (guint n = 0; n < spans->len && excerpt->len <= CAPSYM_MAX_EXCERPT_SIZE; n++)
        {
          Span span = g_array_index (spans, Span, n);
          const CapsymSourceText *text = capsym_source_search_find (search, span.file);

          capsym_source_text_widen (text, span.start_line, &span.first, &span.last);
          capsym_source_excerpt_append (excerpt, span.file, text, span.first, span.last);
        }
      if (excerpt->len > 0)
        hot->excerpts[CAPSYM_EXCERPT_SOURCE] = g_string_free_to_bytes (g_steal_pointer (&excerpt));
    }
}
