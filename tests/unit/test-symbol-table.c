/* Seeded random tables survive writing and reading, under the rules of both stock readers. */
#include "base/capsym-limits-private.h"
#include "base/capsym-sort-private.h"
#include "symbols/capsym-symbol-index-private.h"
#include "symbols/capsym-symbol-table-private.h"

#define N_ADDRESSES 64

static const guint32 pids[] = { 7, G_MAXUINT32, 0, 0x80000000 };

typedef const char *Model[G_N_ELEMENTS (pids)][N_ADDRESSES];

static CapsymSymbolTable *
make_table (GRand *random, Model model)
{
  static const char *const names[] = { "main", "a | b", "größe" };
  CapsymSymbolTable *table = capsym_symbol_table_new ();

  memset (model, 0, sizeof (Model));
  for (gsize i = 0; i < G_N_ELEMENTS (pids); i++)
    {
      GArray *records = g_array_new (FALSE, FALSE, sizeof (CapsymSymbolRecord));
      for (guint64 begin = g_rand_int_range (random, 1, N_ADDRESSES); begin < N_ADDRESSES - 5;
           begin += g_rand_int_range (random, 0, 3))
        {
          const char *name = names[g_rand_int_range (random, 0, G_N_ELEMENTS (names))];
          const CapsymSymbolRecord record
              = { begin, begin + g_rand_int_range (random, 1, 5), pids[i],
                  capsym_string_pool_add (table->strings, name) };
          g_array_append_val (records, record);
          for (; begin < record.end; begin++)
            model[i][begin] = name;
        }
      CapsymSymbolTableRun run = capsym_symbol_table_run_new (records);
      capsym_symbol_table_insert_run (table, &run);
    }
  return table;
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
      g_autoptr (GBytes) blob = capsym_symbol_table_to_blob (written, swap, NULL);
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
test_detail_bounds_paths (void)
{
  g_autofree char *path = g_strnfill (CAPSYM_MAX_NAME_LENGTH + 1, 'x');
  g_autoptr (CapsymSymbolIndex) detail = capsym_symbol_index_new ();
  CapsymModule *module = capsym_symbol_index_add_module (detail, CAPSYM_MODULE_USER, "/lib.so");

  capsym_module_add_line (module, NULL, path + 1, 1, NULL);
  capsym_module_add_line (module, NULL, path, 2, NULL);

  g_autoptr (GBytes) bytes = capsym_symbol_index_to_bytes (detail, NULL);
  g_autoptr (CapsymSymbolIndex) again = capsym_symbol_index_new_from_bytes (bytes, NULL);
  const GPtrArray *lines = ((const CapsymModule *)again->modules->pdata[0])->lines;
  g_assert_cmpstr (((const CapsymLine *)lines->pdata[0])->file, ==, path + 1);
  g_assert_null (((const CapsymLine *)lines->pdata[1])->file);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/table/round-trip", test_round_trip);
  g_test_add_func ("/table/needs-closing-record", test_needs_closing_record);
  g_test_add_func ("/detail/bounds-paths", test_detail_bounds_paths);
  g_test_add_func ("/sort/is-stable", test_sort_is_stable);
  return g_test_run ();
}
