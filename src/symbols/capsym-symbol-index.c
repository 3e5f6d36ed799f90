/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "symbols/capsym-symbol-index-private.h"

CapsymSymbolIndex *
capsym_symbol_index_new (void)
{
  CapsymSymbolIndex *self = g_new0 (CapsymSymbolIndex, 1);
  self->modules = g_ptr_array_new_with_free_func ((GDestroyNotify)capsym_module_free);
  self->mappings = g_array_new (FALSE, FALSE, sizeof (CapsymMapping));
  self->strings = g_string_chunk_new (65536);
  self->range_maps = g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free,
                                            (GDestroyNotify)capsym_timed_range_map_free);
  return self;
}

void
capsym_symbol_index_free (CapsymSymbolIndex *self)
{
  g_hash_table_unref (self->range_maps);
  g_array_unref (self->mappings);
  g_ptr_array_unref (self->modules);
  g_string_chunk_free (self->strings);
  g_free (self);
}

CapsymModule *
capsym_symbol_index_add_module (CapsymSymbolIndex *self, CapsymModuleKind kind, const char *path)
{
  CapsymModule *module = capsym_module_new (kind, path);
  module->index = self->modules->len;
  g_ptr_array_add (self->modules, module);
  return module;
}

static guint64
get_space_key (CapsymContext context, gint32 pid)
{
  return (guint64)context << 32 | (capsym_context_is_by_pid (context) ? (guint32)pid : 0);
}

static void
index_range_map (gpointer key, gpointer range_map, gpointer user_data)
{
  capsym_timed_range_map_build_index (range_map);
}

void
capsym_symbol_index_finish (CapsymSymbolIndex *self)
{
  for (guint i = 0; i < self->mappings->len; i++)
    {
      const CapsymMapping *mapping = &g_array_index (self->mappings, CapsymMapping, i);
      const guint64 key = get_space_key (mapping->context, mapping->pid);
      CapsymTimedRangeMap *range_map = g_hash_table_lookup (self->range_maps, &key);

      if (range_map == NULL)
        {
          range_map = capsym_timed_range_map_new ();
          g_hash_table_insert (self->range_maps, g_memdup2 (&key, sizeof key), range_map);
        }
      capsym_timed_range_map_add (range_map, mapping->span.start,
                                  capsym_address_add (mapping->span.last, 1), mapping->span.from,
                                  mapping);
    }
  g_hash_table_foreach (self->range_maps, index_range_map, NULL);
}

const CapsymMapping *
capsym_symbol_index_find_mapping (const CapsymSymbolIndex *self, CapsymContext context, gint32 pid,
                                  guint64 address, gint64 time, CapsymSpan *span)
{
  guint64 key = get_space_key (context, pid);
  CapsymSpan around = CAPSYM_SPAN_ALL;

  /* capsym 0.1 stored one guest for all pids. */
  if (context == CAPSYM_CONTEXT_GUEST_KERNEL && !g_hash_table_contains (self->range_maps, &key))
    key = get_space_key (context, 0);

  /* The ends of ranges are exclusive, so none can hold the very last address. */
  const CapsymMapping *mapping = capsym_timed_range_map_lookup (
      g_hash_table_lookup (self->range_maps, &key), MIN (address, G_MAXUINT64 - 1), time, &around);
  if (mapping != NULL && capsym_span_contains (&mapping->span, address, time))
    around = mapping->span;
  else if (mapping != NULL)
    {
      around.from = MIN (capsym_time_add (mapping->span.until, 1), time);
      mapping = NULL;
    }
  capsym_span_narrow_addresses (span, around.start, MAX (around.last, address));
  capsym_span_narrow_times (span, around.from, around.until);
  return mapping;
}

/* The innermost sampled function that covers the offset. */
static const CapsymFunction *
find_function (const CapsymModule *module, guint64 offset)
{
  const CapsymFunction *best = NULL;

  for (guint i = 0; i < module->functions->len; i++)
    {
      const CapsymFunction *function = module->functions->pdata[i];

      if (offset - function->offset < function->size
          && (best == NULL || function->size < best->size))
        best = function;
    }
  return best;
}

gboolean
capsym_mapping_symbolize (const CapsymMapping *mapping, guint64 address,
                          gboolean searches_functions, CapsymSymbolized *result)
{
  const guint64 offset = capsym_mapping_get_offset (mapping, address);
  const CapsymOffsetRange *range = capsym_module_find_range (mapping->module, offset);

  *result = (CapsymSymbolized){ .offset = offset, .span = mapping->span };
  if (range != NULL)
    {
      result->function = range->function;
      result->line = range->line;
    }
  else if (searches_functions)
    result->function = find_function (mapping->module, offset);
  return result->function != NULL;
}
