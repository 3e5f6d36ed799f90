/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "resolve/jit/capsym-jit-table-private.h"

#include "resolve/jit/capsym-jit-name-private.h"

/* No function is this large, and a bound keeps the offsets from wrapping. */
#define MAX_FUNCTION_SIZE (G_MAXUINT32 / 4)

/* V8 adds the size of the ELF header that `perf inject` puts before the code. */
#define V8_LINE_ADDRESS_BIAS 0x40

CapsymJitTable *
capsym_jit_table_new (gboolean keeps_raw_names)
{
  CapsymJitTable *self = g_new0 (CapsymJitTable, 1);

  self->keeps_raw_names = keeps_raw_names;
  self->symbols = g_array_new (FALSE, FALSE, sizeof (CapsymJitSymbol));
  self->names = g_string_chunk_new (4096);
  self->modules = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, g_free);
  self->files = g_ptr_array_new_with_free_func ((GDestroyNotify)capsym_file_unref);
  self->exact = capsym_timed_range_map_new ();
  self->last_exact_time = G_MININT64;
  self->inexact = g_ptr_array_new ();
  self->inexact_by_index = capsym_timed_range_map_new ();
  return self;
}

void
capsym_jit_table_free (CapsymJitTable *self)
{
  g_array_unref (self->symbols);
  g_string_chunk_free (self->names);
  g_hash_table_unref (self->modules);
  g_ptr_array_unref (self->files);
  capsym_timed_range_map_free (self->exact);
  g_ptr_array_unref (self->inexact);
  capsym_timed_range_map_free (self->inexact_by_index);
  g_free (self);
}

static const CapsymJitModule *
get_module (CapsymJitTable *self, const char *path, const char *names_from)
{
  CapsymJitModule *module = g_hash_table_lookup (self->modules, path);

  if (module == NULL)
    {
      module = g_new (CapsymJitModule, 1);
      *module = (CapsymJitModule){ self, g_string_chunk_insert (self->names, path), names_from };
      g_hash_table_insert (self->modules, (gpointer)module->path, module);
    }
  return module;
}

void
capsym_jit_table_add (CapsymJitTable *self, CapsymJitSymbol symbol, const CapsymFile *file,
                      const char *names_from)
{
  if (symbol.size == 0 || symbol.size > MAX_FUNCTION_SIZE)
    return;

  g_auto (CapsymJitName) parsed = capsym_jit_name_parse (symbol.name);

  /* For the tiers below, V8 gives positions in the bytecode as if they were addresses. */
  if (parsed.is_from_v8 && !parsed.is_optimised)
    symbol.lines.file = NULL;
  symbol.lines.is_from_v8 = parsed.is_from_v8;
  symbol.lines.address += parsed.is_from_v8 ? V8_LINE_ADDRESS_BIAS : 0;

  /* Equal names are one pointer. */
  symbol.name = *symbol.name == '\0'
                    ? NULL
                    : g_string_chunk_insert_const (
                        self->names, self->keeps_raw_names ? symbol.name : parsed.name);
  symbol.module = get_module (self, parsed.module != NULL ? parsed.module : file->path, names_from);
  symbol.offset = self->size;
  self->size += symbol.size;
  g_array_append_val (self->symbols, symbol);
  if (self->ambiguous.path == NULL)
    self->ambiguous
        = (CapsymJitModule){ self, g_string_chunk_insert (self->names, file->path), names_from };
}

static guint
hash_code (gconstpointer data)
{
  return g_int64_hash (&((const CapsymJitSymbol *)data)->address);
}

static gboolean
is_same_code (gconstpointer a, gconstpointer b)
{
  const CapsymJitSymbol *left = a, *right = b;
  return left->address == right->address && left->size == right->size && left->name == right->name;
}

/* Where the times of two files mingle, they are widened until they are in order. */
static void
order_times (GPtrArray *inexact)
{
  CapsymJitSymbol **all = (CapsymJitSymbol **)inexact->pdata;

  for (guint i = 1; i < inexact->len; i++)
    {
      const guint back = inexact->len - i;

      all[i]->by = MAX (all[i]->by, all[i - 1]->by);
      all[back - 1]->after = MIN (all[back - 1]->after, all[back]->after);
    }
}

void
capsym_jit_table_finish (CapsymJitTable *self)
{
  /* A JVM's perf maps each list again the code that has stayed. */
  g_autoptr (GHashTable) timeless = g_hash_table_new (hash_code, is_same_code);

  for (guint i = 0; i < self->symbols->len; i++)
    {
      CapsymJitSymbol *symbol = &g_array_index (self->symbols, CapsymJitSymbol, i);
      const guint64 end = capsym_address_add (symbol->address, symbol->size);

      if (symbol->after == symbol->by)
        {
          capsym_timed_range_map_add (self->exact, symbol->address, end, symbol->by,
                                      symbol->name != NULL ? symbol : NULL);
          self->last_exact_time = MAX (self->last_exact_time, symbol->by);
        }
      else if (symbol->name != NULL
               && (symbol->by != G_MAXINT64 || g_hash_table_add (timeless, symbol)))
        {
          capsym_timed_range_map_add (self->inexact_by_index, symbol->address, end,
                                      self->inexact->len, symbol);
          g_ptr_array_add (self->inexact, symbol);
        }
    }
  order_times (self->inexact);
  capsym_timed_range_map_build_index (self->exact);
  capsym_timed_range_map_build_index (self->inexact_by_index);
}

/* An inexact symbol at an address, among the others there. */
typedef struct
{
  const CapsymJitSymbol *symbol; /* or NULL */
  gint64 index;
  const CapsymJitSymbol *next; /* or NULL */
} Position;

/* The last inexact symbol at @address whose index is below @end. Narrows @span's addresses. */
static Position
find_before (const CapsymJitTable *self, guint64 address, gint64 end, CapsymSpan *span)
{
  CapsymSpan indices = CAPSYM_SPAN_ALL;
  const CapsymJitSymbol *symbol
      = capsym_timed_range_map_lookup (self->inexact_by_index, address, end - 1, &indices);

  capsym_span_narrow_addresses (span, indices.start, indices.last);
  return (Position){ symbol, indices.from,
                     indices.until < G_MAXINT64 ? self->inexact->pdata[indices.until + 1] : NULL };
}

/* Counts the inexact symbols, from the first on, that may have come by @time or that lie before
 * @offset. */
static guint
count_inexact (const CapsymJitTable *self, gint64 time, guint64 offset)
{
  guint low = 0, high = self->inexact->len;

  while (low < high)
    {
      const guint middle = low + (high - low) / 2;
      const CapsymJitSymbol *symbol = self->inexact->pdata[middle];

      if (symbol->after < time || symbol->offset < offset)
        low = middle + 1;
      else
        high = middle;
    }
  return low;
}

/* Goes back from the last symbol that may have come by @time to one that surely had. The first ones
 * at an address also hold for all the time before, since a JIT may write its lines late. */
static void
look_up_inexact (const CapsymJitTable *self, guint64 address, gint64 time, CapsymSpan *span,
                 CapsymJitCandidates *found)
{
  const CapsymJitSymbol *first = find_before (self, address, 0, span).next;

  found->count = 0;
  if (first == NULL)
    return;

  time = MAX (time, first->after + 1);
  Position at = find_before (self, address, count_inexact (self, time, 0), span);
  capsym_span_narrow_times (span,
                            at.symbol->after > first->after ? at.symbol->after + 1 : G_MININT64,
                            at.next != NULL ? at.next->after : G_MAXINT64);
  for (;; at = find_before (self, address, at.index, span))
    {
      found->symbols[found->count++] = at.symbol;
      if (at.symbol == first)
        return;
      if (at.symbol->by <= time && at.symbol->by != G_MAXINT64)
        {
          capsym_span_narrow_times (span, at.symbol->by, G_MAXINT64);
          return;
        }
      capsym_span_narrow_times (span, G_MININT64, at.symbol->by - (at.symbol->by != G_MAXINT64));
      if (found->count == CAPSYM_MAX_JIT_CANDIDATES)
        return;
    }
}

/* A process that is killed may leave its jitdump unfinished. Then its perf map tells of the code
 * that came later, at least where that has times. */
static gboolean
is_replaced (const CapsymJitTable *self, const CapsymJitSymbol *exact,
             const CapsymJitSymbol *newest, gint64 time, CapsymSpan *span)
{
  const gint64 until = MAX (self->last_exact_time, newest->after);

  if (newest->after == G_MININT64 || newest->by <= self->last_exact_time
      || is_same_code (exact, newest))
    return FALSE;
  if (time <= until)
    capsym_span_narrow_times (span, G_MININT64, until);
  else
    capsym_span_narrow_times (span, until + 1, G_MAXINT64);
  return time > until;
}

void
capsym_jit_table_lookup (const CapsymJitTable *self, guint64 address, gint64 time, CapsymSpan *span,
                         CapsymJitCandidates *found)
{
  const CapsymJitSymbol *exact = capsym_timed_range_map_lookup (self->exact, address, time, span);

  look_up_inexact (self, address, time, span, found);
  if (exact != NULL
      && (found->count == 0 || !is_replaced (self, exact, found->symbols[0], time, span)))
    {
      found->count = 1;
      found->symbols[0] = exact;
    }
}

void
capsym_jit_table_list_candidates (const CapsymJitTable *self, const CapsymJitSymbol *newest,
                                  guint64 address, guint count, CapsymJitCandidates *found)
{
  Position at = { newest, count_inexact (self, G_MININT64, newest->offset) };
  CapsymSpan span = CAPSYM_SPAN_ALL;

  for (found->count = 0; found->count < count && at.symbol != NULL;
       at = find_before (self, address, at.index, &span))
    found->symbols[found->count++] = at.symbol;
}
