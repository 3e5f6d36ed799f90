/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Seeded random tables agree with an array of names by address, and survive writing and reading
 * under the rules of both stock readers. */
#include "base/capsym-limits-private.h"
#include "base/capsym-sort-private.h"
#include "symbols/capsym-symbol-index-private.h"
#include "symbols/capsym-symbol-table-private.h"

#define N_ADDRESSES 64

static const guint32 pids[] = { 0, 7, 0x80000000, G_MAXUINT32 };

typedef const char *Model[G_N_ELEMENTS (pids)][N_ADDRESSES];

static const char *const names[] = { "main", "a | b", "größe" };

/* The table must be the model's runs of one name, each as a single record, in order. */
static void
assert_matches_model (const CapsymSymbolTable *table, Model model)
{
  GSequenceIter *iter = g_sequence_get_begin_iter (table->records);

  for (gsize i = 0; i < G_N_ELEMENTS (pids); i++)
    for (guint begin = 0, end = 0; begin < N_ADDRESSES; begin = end)
      {
        while (end < N_ADDRESSES && model[i][end] == model[i][begin])
          end++;
        if (model[i][begin] == NULL)
          continue;

        g_assert_false (g_sequence_iter_is_end (iter));
        const CapsymSymbolRecord *record = g_sequence_get (iter);
        g_assert_cmpuint (record->pid, ==, pids[i]);
        g_assert_cmpuint (record->begin, ==, begin);
        g_assert_cmpuint (record->end, ==, end);
        g_assert_cmpstr (capsym_symbol_table_get_string (table, record->name), ==, model[i][begin]);
        iter = g_sequence_iter_next (iter);
      }
  g_assert_true (g_sequence_iter_is_end (iter));
}

static void
add_random_record (GRand *random, CapsymSymbolTable *table, Model model, gsize pid_index,
                   guint64 begin)
{
  const char *name = names[g_rand_int_range (random, 0, G_N_ELEMENTS (names))];
  const guint64 size = g_rand_int_range (random, 0, g_rand_boolean (random) ? 4 : 20);
  const guint64 end = MIN (begin + size, N_ADDRESSES);

  capsym_symbol_table_add (table,
                           (CapsymSymbolRecord){ begin, end, pids[pid_index],
                                                 capsym_string_pool_add (table->strings, name) });
  for (; begin < end; begin++)
    model[pid_index][begin] = name;
}

/* Fills each pid with rising addresses, and the pids out of order. */
static CapsymSymbolTable *
make_table (GRand *random, Model model)
{
  CapsymSymbolTable *table = capsym_symbol_table_new ();
  const gsize first = g_rand_int_range (random, 0, G_N_ELEMENTS (pids));

  memset (model, 0, sizeof (Model));
  for (gsize i = 0; i < G_N_ELEMENTS (pids); i++)
    for (guint64 begin = g_rand_int_range (random, 1, 2 * N_ADDRESSES); begin < N_ADDRESSES;
         begin += g_rand_int_range (random, 0, 8))
      add_random_record (random, table, model, (first + i) % G_N_ELEMENTS (pids), begin);
  return table;
}

static void
test_joins_in_any_order (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);

  for (guint round = 0; round < 300; round++)
    {
      Model model;
      g_autoptr (CapsymSymbolTable) table = make_table (random, model);

      assert_matches_model (table, model);
      for (guint i = 0; i < 100; i++)
        {
          const gsize pid_index = g_rand_int_range (random, 0, G_N_ELEMENTS (pids));
          add_random_record (random, table, model, pid_index,
                             g_rand_int_range (random, 0, N_ADDRESSES));
          assert_matches_model (table, model);
        }
    }
}

static void
test_keeps_tags_apart (void)
{
  g_autoptr (CapsymSymbolTable) table = capsym_symbol_table_new ();
  const guint32 name = capsym_string_pool_add (table->strings, "read");
  const guint32 tag = capsym_string_pool_add (table->strings, "libc");

  capsym_symbol_table_add (table, (CapsymSymbolRecord){ 2, 3, 7, name });
  capsym_symbol_table_add (table, (CapsymSymbolRecord){ 3, 4, 7, name, tag });
  capsym_symbol_table_add (table, (CapsymSymbolRecord){ 1, 2, 7, name, tag });
  g_assert_cmpint (g_sequence_get_length (table->records), ==, 3);
}

static void
test_reading_joins (void)
{
  /* Unsorted, and the last record bridges the other two. The name lies at offset 129. */
  static const struct
  {
    struct
    {
      guint64 begin, end;
      guint32 pid, name, tag, padding;
    } records[4];
    char strings[8];
  } stored = { { { 30, 40, 7, 129 }, { 10, 20, 7, 129 }, { 20, 35, 7, 129 } }, "\0main" };
  g_autoptr (GBytes) blob = g_bytes_new_static (&stored, sizeof stored);
  g_autoptr (CapsymSymbolTable) table = capsym_symbol_table_new_from_blob (blob, FALSE, NULL);
  const CapsymSymbolRecord *record = capsym_symbol_table_lookup (table, 7, 25, &CAPSYM_SPAN_ALL);

  g_assert_cmpint (g_sequence_get_length (table->records), ==, 1);
  g_assert_cmpuint (record->begin, ==, 10);
  g_assert_cmpuint (record->end, ==, 40);
}

/* As Sysprof 3 would have written it: inclusive ends, and no NUL before the first name. */
static GBytes *
rewrite_as_inclusive (GBytes *blob, gsize n_records)
{
  GByteArray *bytes = g_bytes_unref_to_array (blob);

  for (gsize i = 0; i < n_records; i++)
    {
      ((guint64 *)bytes->data)[4 * i + 1]--;
      ((guint32 *)bytes->data)[8 * i + 5]--;
    }
  return g_byte_array_free_to_bytes (g_byte_array_remove_index (bytes, 32 * (n_records + 1)));
}

static void
test_round_trip (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);

  for (guint round = 0; round < 300; round++)
    {
      Model model;
      const gboolean swap = round % 3 == 1, inclusive = round % 3 == 2;
      g_autoptr (CapsymSymbolTable) written = make_table (random, model);
      g_autoptr (GArray) records = capsym_symbol_table_list_records (written);
      g_autoptr (GBytes) blob
          = capsym_symbol_records_to_blob (&records, 1, written->strings, swap, NULL);
      if (inclusive)
        blob = rewrite_as_inclusive (blob, g_sequence_get_length (written->records));

      g_autoptr (CapsymSymbolTable) table = capsym_symbol_table_new_from_blob (blob, swap, NULL);
      for (gsize i = 0; i < G_N_ELEMENTS (pids) * N_ADDRESSES; i++)
        {
          CapsymSpan span = CAPSYM_SPAN_ALL;
          const CapsymSymbolRecord *record
              = capsym_symbol_table_lookup (table, pids[i / N_ADDRESSES], i % N_ADDRESSES, &span);
          g_assert_cmpstr (record != NULL ? capsym_symbol_table_get_string (table, record->name)
                                          : NULL,
                           ==, model[i / N_ADDRESSES][i % N_ADDRESSES]);
        }
    }
}

static void
test_needs_closing_record (void)
{
  g_autoptr (GBytes) blob = g_bytes_new_static ("not thirty-two bytes", 20);
  g_autoptr (GError) error = NULL;

  g_assert_null (capsym_symbol_table_new_from_blob (blob, FALSE, &error));
  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA);
}

static void
test_sort_is_stable (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);

  for (guint count = 0; count < 20000; count = count * 2 + 1)
    {
      g_autofree CapsymSortItem *items = g_new (CapsymSortItem, count);
      guint64 sum = 0;

      for (guint i = 0; i < count; i++)
        items[i] = (CapsymSortItem){ (guint64)g_rand_int_range (random, 0, 300)
                                         << g_rand_int_range (random, 0, 9) * 7,
                                     i };
      capsym_sort_items (items, count);
      for (guint i = 0; i < count; i++)
        {
          g_assert_true (
              i == 0 || items[i - 1].key < items[i].key
              || (items[i - 1].key == items[i].key && items[i - 1].value < items[i].value));
          sum += items[i].value + 1;
        }
      g_assert_cmpuint (sum, ==, (guint64)count * (count + 1) / 2);
    }
}

static void
test_index_bounds_paths (void)
{
  g_autofree char *path = g_strnfill (CAPSYM_MAX_NAME_LENGTH + 1, 'x');
  g_autoptr (CapsymSymbolIndex) index = capsym_symbol_index_new ();
  CapsymModule *module = capsym_symbol_index_add_module (index, CAPSYM_MODULE_USER, "/lib.so");

  capsym_module_add_line (module, NULL, path + 1, 1, NULL, 0);
  capsym_module_add_line (module, NULL, path, 2, NULL, 0);

  g_autoptr (GBytes) bytes = capsym_symbol_index_to_bytes (index, NULL);
  g_autoptr (CapsymSymbolIndex) again = capsym_symbol_index_new_from_bytes (bytes, NULL);
  const GPtrArray *lines = ((const CapsymModule *)again->modules->pdata[0])->lines;
  g_assert_cmpstr (((const CapsymLine *)lines->pdata[0])->file, ==, path + 1);
  g_assert_null (((const CapsymLine *)lines->pdata[1])->file);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/table/joins-in-any-order", test_joins_in_any_order);
  g_test_add_func ("/table/keeps-tags-apart", test_keeps_tags_apart);
  g_test_add_func ("/table/reading-joins", test_reading_joins);
  g_test_add_func ("/table/round-trip", test_round_trip);
  g_test_add_func ("/table/needs-closing-record", test_needs_closing_record);
  g_test_add_func ("/index/bounds-paths", test_index_bounds_paths);
  g_test_add_func ("/sort/is-stable", test_sort_is_stable);
  return g_test_run ();
}
