#include "symbols/capsym-symbolizer-private.h"

#include "symbols/capsym-stock-symbols-private.h"

struct _CapsymSymbolizer
{
  CapsymCapture *capture;
  const CapsymProcessTable *processes;
  CapsymSymbolIndex *symbol_index;
  CapsymSymbolTable *table;
  gboolean has_read_table;
  CapsymStockSymbols *stock;
  GMutex stock_lock;
  char *warning;
};

static void
warn (CapsymSymbolizer *self, const GError *error)
{
  if (self->warning == NULL && error != NULL
      && !g_error_matches (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND))
    self->warning = g_strdup (error->message);
}

CapsymSymbolizer *
capsym_symbolizer_new (CapsymCapture *capture, const CapsymProcessTable *processes)
{
  CapsymSymbolizer *self = g_new0 (CapsymSymbolizer, 1);
  g_autoptr (GError) error = NULL;
  g_autoptr (GBytes) bytes = capsym_capture_dup_file (capture, CAPSYM_INDEX_FILE, &error);

  self->capture = g_object_ref (capture);
  self->processes = processes;
  g_mutex_init (&self->stock_lock);
  if (bytes != NULL)
    self->symbol_index = capsym_symbol_index_new_from_bytes (bytes, &error);
  warn (self, error);
  if (self->symbol_index == NULL)
    capsym_symbolizer_get_table (self);
  return self;
}

void
capsym_symbolizer_free (CapsymSymbolizer *self)
{
  g_clear_pointer (&self->stock, capsym_stock_symbols_free);
  g_clear_pointer (&self->symbol_index, capsym_symbol_index_free);
  g_clear_pointer (&self->table, capsym_symbol_table_free);
  g_object_unref (self->capture);
  g_mutex_clear (&self->stock_lock);
  g_free (self->warning);
  g_free (self);
}

gboolean
capsym_symbolizer_is_bundled (const CapsymSymbolizer *self)
{
  return self->symbol_index != NULL || self->table != NULL;
}

const char *
capsym_symbolizer_get_warning (const CapsymSymbolizer *self)
{
  return self->warning;
}

const CapsymSymbolIndex *
capsym_symbolizer_get_index (const CapsymSymbolizer *self)
{
  return self->symbol_index;
}

const CapsymSymbolTable *
capsym_symbolizer_get_table (CapsymSymbolizer *self)
{
  if (!self->has_read_table)
    {
      g_autoptr (GError) error = NULL;
      g_autoptr (GBytes) blob
          = capsym_capture_dup_file (self->capture, CAPSYM_SYMBOLS_FILE, &error);
      if (blob != NULL)
        self->table = capsym_symbol_table_new_from_blob (blob, self->capture->swap, &error);
      warn (self, error);
      self->has_read_table = TRUE;
    }
  return self->table;
}

CapsymRange
capsym_symbolizer_get_kernel_range (const CapsymSymbolizer *self)
{
  return self->symbol_index != NULL ? self->symbol_index->kernel_range : (CapsymRange){ 0 };
}

static gboolean
lookup_in_index (const CapsymSymbolIndex *symbol_index, gint32 pid, gint64 time,
                 CapsymAddress address, CapsymSymbolized *hit)
{
  const guint64 target = capsym_address_get_target (address);
  CapsymSpan span = CAPSYM_SPAN_ALL;
  const CapsymMapping *mapping
      = capsym_symbol_index_find_mapping (symbol_index, address.context, pid, target, time, &span);
  if (mapping == NULL)
    return FALSE;

  const guint64 offset = capsym_mapping_get_offset (mapping, target);
  const CapsymOffsetRange *range = capsym_module_find_range (mapping->module, offset);
  if (range == NULL)
    return FALSE;

  *hit = (CapsymSymbolized){ range->function, range->line, offset, span };
  return TRUE;
}

void
capsym_symbolizer_lookup (CapsymSymbolizer *self, gint32 pid, gint64 time, CapsymAddress address,
                          CapsymSymbolized *hit)
{
  if (self->symbol_index != NULL && lookup_in_index (self->symbol_index, pid, time, address, hit))
    return;

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->stock_lock);

  /* Beside the detail, the plain table could only offer what was there at another time. */
  if (self->stock == NULL)
    self->stock = capsym_stock_symbols_new (self->capture, self->processes,
                                            self->symbol_index == NULL ? self->table : NULL);
  capsym_stock_symbols_lookup (self->stock, pid, time, address, hit);
  if (self->symbol_index != NULL)
    capsym_span_narrow_times (&hit->span, time, time);
}
