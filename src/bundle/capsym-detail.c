#include "bundle/capsym-detail-private.h"

CapsymDetail *
capsym_detail_new (void)
{
  CapsymDetail *self = g_new0 (CapsymDetail, 1);
  self->modules = g_ptr_array_new_with_free_func ((GDestroyNotify)capsym_module_free);
  self->mappings = g_array_new (FALSE, FALSE, sizeof (CapsymMapping));
  self->strings = g_string_chunk_new (65536);
  self->histories = g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free,
                                           (GDestroyNotify)capsym_history_free);
  return self;
}

void
capsym_detail_free (CapsymDetail *self)
{
  g_hash_table_unref (self->histories);
  g_array_unref (self->mappings);
  g_ptr_array_unref (self->modules);
  g_string_chunk_free (self->strings);
  g_free (self);
}

CapsymModule *
capsym_detail_add_module (CapsymDetail *self, CapsymModuleKind kind, const char *path)
{
  CapsymModule *module = capsym_module_new (kind, path);
  module->index = self->modules->len;
  g_ptr_array_add (self->modules, module);
  return module;
}

static guint64
get_space_key (CapsymContext context, gint32 pid)
{
  return context == CAPSYM_CONTEXT_USER ? (guint32)pid : (guint64)context << 32;
}

static void
seal_history (gpointer key, gpointer history, gpointer user_data)
{
  capsym_history_seal (history);
}

void
capsym_detail_index (CapsymDetail *self)
{
  for (guint i = 0; i < self->mappings->len; i++)
    {
      const CapsymMapping *mapping = &g_array_index (self->mappings, CapsymMapping, i);
      const guint64 key = get_space_key (mapping->context, mapping->pid);
      CapsymHistory *history = g_hash_table_lookup (self->histories, &key);

      if (history == NULL)
        {
          history = capsym_history_new ();
          g_hash_table_insert (self->histories, g_memdup2 (&key, sizeof key), history);
        }
      capsym_history_add (history, mapping->span.start, capsym_address_add (mapping->span.last, 1),
                          mapping->span.from, mapping);
    }
  g_hash_table_foreach (self->histories, seal_history, NULL);
}

const CapsymMapping *
capsym_detail_find_mapping (const CapsymDetail *self, CapsymContext context, gint32 pid,
                            guint64 address, gint64 time, CapsymSpan *span)
{
  const guint64 key = get_space_key (context, pid);
  CapsymSpan around = CAPSYM_SPAN_ALL;

  /* A history's ends are exclusive, so it cannot hold the very last address. */
  const CapsymMapping *mapping = capsym_history_lookup (
      g_hash_table_lookup (self->histories, &key), MIN (address, G_MAXUINT64 - 1), time, &around);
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
