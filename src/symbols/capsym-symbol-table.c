/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "symbols/capsym-symbol-table-private.h"

/* Blocks of records double in size, since most pids have few records and some have millions. */
#define FIRST_BLOCK_BITS 4
#define LARGEST_BLOCK_BITS 12

static CapsymSymbolTable *
new_table (CapsymStringPool *strings, gboolean is_part)
{
  CapsymSymbolTable *self = g_new0 (CapsymSymbolTable, 1);
  self->records = g_sequence_new (NULL);
  self->strings = strings;
  self->is_part = is_part;
  self->end = g_sequence_get_end_iter (self->records);
  self->blocks = g_ptr_array_new_with_free_func (g_free);
  return self;
}

CapsymSymbolTable *
capsym_symbol_table_new (void)
{
  return new_table (capsym_string_pool_new (), FALSE);
}

CapsymSymbolTable *
capsym_symbol_table_new_part (const CapsymSymbolTable *whole)
{
  return new_table (whole->strings, TRUE);
}

void
capsym_symbol_table_free (CapsymSymbolTable *self)
{
  g_sequence_free (self->records);
  if (!self->is_part)
    capsym_string_pool_free (self->strings);
  g_clear_pointer (&self->blocks, g_ptr_array_unref);
  g_free (self);
}

static int
compare_records (gconstpointer a, gconstpointer b, gpointer user_data)
{
  const CapsymSymbolRecord *left = a, *right = b;
  return left->pid != right->pid ? CAPSYM_COMPARE (left->pid, right->pid)
                                 : CAPSYM_COMPARE (left->begin, right->begin);
}

static gboolean
have_same_name (const CapsymSymbolRecord *a, const CapsymSymbolRecord *b)
{
  return a->name == b->name && a->tag == b->tag;
}

static gboolean
touch_or_overlap (const CapsymSymbolRecord *a, const CapsymSymbolRecord *b)
{
  return a->pid == b->pid && a->begin <= b->end && b->begin <= a->end;
}

static GSequenceIter *
insert_before (CapsymSymbolTable *self, GSequenceIter *next, const CapsymSymbolRecord *record)
{
  if (self->n_spare == 0)
    {
      self->n_spare = 1U << MIN (FIRST_BLOCK_BITS + self->blocks->len, LARGEST_BLOCK_BITS);
      self->spare = g_new (CapsymSymbolRecord, self->n_spare);
      g_ptr_array_add (self->blocks, self->spare);
    }

  CapsymSymbolRecord *stored = self->spare++;
  self->n_spare--;
  *stored = *record;
  if (next == self->end)
    self->last = stored;
  return g_sequence_insert_before (next, stored);
}

/* The first record that @record touches or overlaps, or else the one that it belongs before. */
static GSequenceIter *
find_first_neighbour (const CapsymSymbolTable *self, CapsymSymbolRecord *record)
{
  GSequenceIter *iter = g_sequence_search (self->records, record, compare_records, NULL);

  while (!g_sequence_iter_is_begin (iter)
         && touch_or_overlap (g_sequence_get (g_sequence_iter_prev (iter)), record))
    iter = g_sequence_iter_prev (iter);
  return iter;
}

static void
add_anywhere (CapsymSymbolTable *self, CapsymSymbolRecord record)
{
  GSequenceIter *iter = find_first_neighbour (self, &record);

  while (iter != self->end && touch_or_overlap (g_sequence_get (iter), &record))
    {
      CapsymSymbolRecord *other = g_sequence_get (iter);
      GSequenceIter *next = g_sequence_iter_next (iter);

      if (have_same_name (other, &record))
        {
          record.begin = MIN (record.begin, other->begin);
          record.end = MAX (record.end, other->end);
          g_sequence_remove (iter);
        }
      else if (other->begin < record.begin)
        {
          CapsymSymbolRecord tail = *other;
          tail.begin = record.end;
          other->end = record.begin;
          if (tail.begin < tail.end)
            next = insert_before (self, next, &tail);
        }
      else if (other->end > record.end)
        {
          other->begin = record.end;
          break;
        }
      else
        g_sequence_remove (iter);
      iter = next;
    }
  insert_before (self, iter, &record);
}

void
capsym_symbol_table_add (CapsymSymbolTable *self, CapsymSymbolRecord record)
{
  CapsymSymbolRecord *last = self->last;

  if (record.begin >= record.end)
    return;

  /* Sorted input meets only the last record, and needs no search. */
  if (last != NULL && record.begin >= last->begin && touch_or_overlap (last, &record)
      && have_same_name (last, &record))
    last->end = MAX (last->end, record.end);
  else if (last == NULL || record.pid > last->pid
           || (record.pid == last->pid && record.begin >= last->end))
    insert_before (self, self->end, &record);
  else
    add_anywhere (self, record);
}

static void
copy_record (gpointer record, gpointer next)
{
  *(*(CapsymSymbolRecord **)next)++ = *(const CapsymSymbolRecord *)record;
}

GArray *
capsym_symbol_table_list_records (const CapsymSymbolTable *self)
{
  const guint count = g_sequence_get_length (self->records);
  GArray *records = g_array_sized_new (FALSE, FALSE, sizeof (CapsymSymbolRecord), count);
  CapsymSymbolRecord *next = (CapsymSymbolRecord *)records->data;

  g_sequence_foreach (self->records, copy_record, &next);
  return g_array_set_size (records, count);
}

const CapsymSymbolRecord *
capsym_symbol_table_lookup (const CapsymSymbolTable *self, guint32 pid, guint64 address,
                            CapsymSpan *span)
{
  CapsymSymbolRecord key = { .begin = address, .pid = pid };
  GSequenceIter *after = g_sequence_search (self->records, &key, compare_records, NULL);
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
