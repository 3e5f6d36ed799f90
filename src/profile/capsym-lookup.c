/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "profile/capsym-lookup-private.h"

#include "base/capsym-sort-private.h"
#include "base/capsym-text-private.h"
#include "profile/capsym-stacks-private.h"

/* Only a program that is not position-independent is mapped below this. */
#define FIXED_ADDRESSES_END 0x10000000

gboolean
capsym_function_get_vaddr (const CapsymFunction *function, guint64 offset, guint64 address,
                           guint64 *vaddr)
{
  const gboolean is_known
      = function->module->verified != NULL || function->module->architecture != NULL;

  *vaddr = is_known                        ? function->vaddr + (offset - function->offset)
           : address < FIXED_ADDRESSES_END ? address
                                           : offset;
  return is_known;
}

static gboolean
is_for (const CapsymMapping *mapping, const gint32 *pid)
{
  return pid == NULL || (mapping->context != CAPSYM_CONTEXT_USER && mapping->pid == 0)
         || mapping->pid == *pid;
}

static void
add_match (GArray *matches, gint32 pid, guint64 address, const CapsymSymbolized *found)
{
  const CapsymAddressMatch match = { pid,           address,          found->function,  found->line,
                                     found->offset, found->span.from, found->span.until };

  g_array_append_val (matches, match);
}

static void
match_in_index (GArray *matches, const CapsymSymbolIndex *symbol_index, const gint32 *pid,
                guint64 address)
{
  for (guint i = 0; i < symbol_index->mappings->len; i++)
    {
      const CapsymMapping *mapping = &g_array_index (symbol_index->mappings, CapsymMapping, i);
      CapsymSymbolized found;

      if (is_for (mapping, pid)
          && capsym_span_contains (&mapping->span, address, mapping->span.from)
          && capsym_mapping_symbolize (mapping, address, TRUE, &found))
        add_match (matches, mapping->pid, address, &found);
    }
}

/* A stock table knows neither times nor contexts. An address that the process has not mapped and
 * that lies in the upper half is taken for the kernel's. */
static void
match_in_stock (GArray *matches, CapsymSymbolizer *symbolizer, gint32 pid, guint64 address)
{
  const CapsymProcess *process = capsym_process_table_find (symbolizer->processes, pid, G_MAXINT64);
  CapsymSpan span = CAPSYM_SPAN_ALL;
  const gboolean is_mapped
      = process != NULL && capsym_process_find_map (process, address, G_MAXINT64, &span) != NULL;
  const gboolean is_kernel
      = !is_mapped && address > G_MAXINT64 && !capsym_address_is_jitmap (address);
  CapsymSymbolized found;

  capsym_symbolizer_lookup (
      symbolizer, pid, G_MAXINT64,
      (CapsymAddress){ address, is_kernel ? CAPSYM_CONTEXT_KERNEL : CAPSYM_CONTEXT_USER }, &found);
  found.span = CAPSYM_SPAN_ALL;
  if (found.function->is_named)
    add_match (matches, pid, address, &found);
}

static int
compare_matches (gconstpointer a, gconstpointer b)
{
  const CapsymAddressMatch *left = a, *right = b;
  return left->pid != right->pid           ? CAPSYM_COMPARE (left->pid, right->pid)
         : left->address != right->address ? CAPSYM_COMPARE (left->address, right->address)
                                           : CAPSYM_COMPARE (left->from, right->from);
}

/* A mapping may be stored in pieces, in space and in time. */
static GArray *
sort_and_join (GArray *matches)
{
  CapsymAddressMatch *all = (CapsymAddressMatch *)matches->data;
  guint n_kept = 0;

  g_array_sort (matches, compare_matches);
  for (guint i = 0; i < matches->len; i++)
    if (n_kept > 0 && all[n_kept - 1].pid == all[i].pid && all[n_kept - 1].address == all[i].address
        && all[n_kept - 1].function == all[i].function)
      all[n_kept - 1].until = MAX (all[n_kept - 1].until, all[i].until);
    else
      all[n_kept++] = all[i];
  return g_array_set_size (matches, n_kept);
}

GArray *
capsym_lookup_address (CapsymSymbolizer *symbolizer, const gint32 *pid, guint64 address)
{
  GArray *matches = g_array_new (FALSE, FALSE, sizeof (CapsymAddressMatch));
  const CapsymSymbolIndex *symbol_index = symbolizer->index;

  if (symbol_index != NULL)
    match_in_index (matches, symbol_index, pid, address);
  else if (pid != NULL)
    match_in_stock (matches, symbolizer, *pid, address);
  else
    for (guint i = 0; i < capsym_process_table_get_count (symbolizer->processes); i++)
      {
        const CapsymProcess *process = capsym_process_table_get (symbolizer->processes, i);
        if (capsym_process_table_is_sampled (symbolizer->processes, process))
          match_in_stock (matches, symbolizer, process->pid, address);
      }
  return sort_and_join (matches);
}

static void
list_mapping (GArray *matches, const CapsymMapping *mapping)
{
  const GArray *ranges = mapping->module->ranges;
  const guint64 last = capsym_mapping_get_offset (mapping, mapping->span.last);
  const CapsymFunction *previous = NULL;
  const gsize n_before
      = capsym_count_up_to (ranges->data, ranges->len, sizeof (CapsymOffsetRange), mapping->offset);

  for (gsize i = MAX (n_before, 1) - 1; i < ranges->len; i++)
    {
      const CapsymOffsetRange *range = &g_array_index (ranges, CapsymOffsetRange, i);
      const CapsymFunction *function = range->function;

      if (range->start > last)
        break;
      if (range->last < mapping->offset || function == previous
          || (!function->is_named && function->offset == 0 && function->size == 0))
        continue;

      const CapsymAddressMatch match
          = { mapping->pid,       mapping->span.start + (function->offset - mapping->offset),
              function,           capsym_line_get_outermost (range->line),
              function->offset,   mapping->span.from,
              mapping->span.until };
      g_array_append_val (matches, match);
      previous = function;
    }
}

/* Sysprof 45 and later leave the kernel out of their table, and embed all of kallsyms. */
static gboolean
list_sampled_kallsyms (GArray *matches, CapsymSymbolizer *symbolizer, GError **error)
{
  g_autoptr (CapsymFilter) filter = capsym_filter_new ();

  capsym_filter_set_weight (filter, CAPSYM_WEIGHT_SAMPLES);
  g_autoptr (CapsymStacks) stacks = capsym_stacks_new (
      symbolizer, filter, CAPSYM_DETAIL_MODULE | CAPSYM_DETAIL_LINE, NULL, error);
  for (guint i = 0; stacks != NULL && i < stacks->frames->len; i++)
    {
      const CapsymFunction *function = capsym_stacks_get_frame (stacks, i)->location.function;
      if (function->is_named && g_strcmp0 (function->module->names_from, "kallsyms") == 0)
        g_array_append_vals (matches,
                             &(CapsymAddressMatch){ 0, function->offset, function, NULL,
                                                    function->offset, G_MININT64, G_MAXINT64 },
                             1);
    }
  return stacks != NULL;
}

GArray *
capsym_lookup_all (CapsymSymbolizer *symbolizer, const gint32 *pid, GError **error)
{
  g_autoptr (GArray) matches = g_array_new (FALSE, FALSE, sizeof (CapsymAddressMatch));
  const CapsymSymbolIndex *symbol_index = symbolizer->index;
  const CapsymSymbolTable *table = symbol_index == NULL ? symbolizer->table : NULL;

  for (guint i = 0; symbol_index != NULL && i < symbol_index->mappings->len; i++)
    if (is_for (&g_array_index (symbol_index->mappings, CapsymMapping, i), pid))
      list_mapping (matches, &g_array_index (symbol_index->mappings, CapsymMapping, i));

  if (table != NULL)
    for (GSequenceIter *iter = g_sequence_get_begin_iter (table->records);
         !g_sequence_iter_is_end (iter); iter = g_sequence_iter_next (iter))
      {
        const CapsymSymbolRecord *record = g_sequence_get (iter);
        if (pid == NULL || record->pid == (guint32)*pid)
          match_in_stock (matches, symbolizer, (gint32)record->pid, record->begin);
      }
  if (symbol_index == NULL && !list_sampled_kallsyms (matches, symbolizer, error))
    return NULL;
  return sort_and_join (g_steal_pointer (&matches));
}
