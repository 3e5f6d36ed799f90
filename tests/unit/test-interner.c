/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The interner against a GHashTable. Small numbers are found by their hashes alone, so the keys
 * share their low or high bits, and lie on both sides of what counts as small. */
#include "base/capsym-interner-private.h"

static void
test_tells_keys_apart (void)
{
  g_autoptr (GHashTable) ids
      = g_hash_table_new_full (g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
  g_auto (CapsymInterner) interner = { 0 };

  for (guint i = 0; i < 400000; i++)
    {
      const guint64 words[]
          = { (guint64)g_test_rand_int_range (0, 1 << 12) << g_test_rand_int_range (0, 24) | i % 2,
              i % 3 };
      const gsize size
          = i % 4 == 0 ? sizeof (guint32) * g_test_rand_int_range (1, 5) : sizeof *words;
      CapsymInternerKey key = { words, size };
      GBytes *bytes = g_bytes_new (words, size);
      gpointer expected;

      if (!g_hash_table_lookup_extended (ids, bytes, NULL, &expected))
        expected = GUINT_TO_POINTER (g_hash_table_size (ids));
      g_hash_table_insert (ids, bytes, expected);
      if (i % 5 == 0)
        capsym_interner_add_batch (&interner, &key, 1);
      else
        key.id = capsym_interner_add (&interner, words, size);
      g_assert_cmpuint (key.id, ==, GPOINTER_TO_UINT (expected));
      g_assert_cmpmem (capsym_interner_get (&interner, key.id), size, words, size);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/interner/tells-keys-apart", test_tells_keys_apart);
  return g_test_run ();
}
