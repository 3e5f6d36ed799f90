#include "symbols/capsym-symbol-table-private.h"

CapsymSymbolTable *
capsym_symbol_table_new (void)
{
  CapsymSymbolTable *self = g_new0 (CapsymSymbolTable, 1);
  self->records = g_sequence_new (NULL);
  self->strings = capsym_string_pool_new ();
  self->storage = g_ptr_array_new_with_free_func ((GDestroyNotify)g_array_unref);
  return self;
}

void
capsym_symbol_table_free (CapsymSymbolTable *self)
{
  g_sequence_free (self->records);
  capsym_string_pool_free (self->strings);
  g_ptr_array_unref (self->storage);
  g_free (self);
}

int
capsym_symbol_record_compare (gconstpointer a, gconstpointer b, gpointer user_data)
{
  const CapsymSymbolRecord *left = a, *right = b;
  return left->pid != right->pid ? CAPSYM_COMPARE (left->pid, right->pid)
                                 : CAPSYM_COMPARE (left->begin, right->begin);
}

CapsymSymbolTableRun
capsym_symbol_table_run_new (GArray *records)
{
  const CapsymSymbolTableRun run = { records, g_sequence_new (NULL) };
  GSequenceIter *end = g_sequence_get_end_iter (run.sequence);

  for (guint i = 0; i < records->len; i++)
    g_sequence_insert_before (end, &g_array_index (records, CapsymSymbolRecord, i));
  return run;
}

void
capsym_symbol_table_run_clear (CapsymSymbolTableRun *run)
{
  g_clear_pointer (&run->sequence, g_sequence_free);
  g_clear_pointer (&run->records, g_array_unref);
}

void
capsym_symbol_table_insert_run (CapsymSymbolTable *self, CapsymSymbolTableRun *run)
{
  if (run->records->len > 0)
    {
      GSequenceIter *range = g_sequence_search (self->records, run->records->data,
                                                capsym_symbol_record_compare, NULL);
      g_sequence_move_range (range, g_sequence_get_begin_iter (run->sequence),
                             g_sequence_get_end_iter (run->sequence));
      g_ptr_array_add (self->storage, g_steal_pointer (&run->records));
    }
  capsym_symbol_table_run_clear (run);
}

const CapsymSymbolRecord *
capsym_symbol_table_lookup (const CapsymSymbolTable *self, guint32 pid, guint64 address,
                            CapsymSpan *span)
{
  CapsymSymbolRecord key = { .begin = address, .pid = pid };
  GSequenceIter *after
      = g_sequence_search (self->records, &key, capsym_symbol_record_compare, NULL);
  const CapsymSymbolRecord *next = g_sequence_iter_is_end (after) ? NULL : g_sequence_get (after);
  const CapsymSymbolRecord *record
      = g_sequence_iter_is_begin (after) ? NULL : g_sequence_get (g_sequence_iter_prev (after));

  if (next != NULL && next->pid == pid)
    capsym_span_narrow_addresses (span, 0, next->begin - 1);
  if (record == NULL || record->pid != pid)
    return NULL;
  if (address >= record->end)
    {
      capsym_span_narrow_addresses (span, record->end, G_MAXUINT64);
      return NULL;
    }
  capsym_span_narrow_addresses (span, record->begin, record->end - 1);
  return record;
}
