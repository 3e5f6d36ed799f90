/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The radix sort against GLib's stable one, on keys that take each of its ways. */
#include "base/capsym-sort-private.h"

static void
test_is_stable (void)
{
  for (guint n_bits = 1; n_bits <= 64; n_bits++)
    {
      const guint count = g_test_rand_int_range (0, 1 << (4 + n_bits % 10));
      g_autoptr (GArray) ours = g_array_new (FALSE, FALSE, sizeof (CapsymSortItem));

      for (guint i = 0; i < count; i++)
        {
          const guint64 random = (guint64)g_test_rand_int () << 32 | (guint32)g_test_rand_int ();
          const guint64 cluster = n_bits % 3 == 0 ? (guint64)(i % 3) << 44 : 0;

          g_array_append_vals (ours, &(CapsymSortItem){ cluster ^ random >> (64 - n_bits), i }, 1);
        }

      g_autoptr (GArray) theirs = g_array_copy (ours);

      capsym_sort_items ((CapsymSortItem *)ours->data, count);
      g_array_sort (theirs, capsym_compare_keys);
      g_assert_cmpmem (ours->data, count * sizeof (CapsymSortItem), theirs->data,
                       count * sizeof (CapsymSortItem));
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/sort/is-stable", test_is_stable);
  return g_test_run ();
}
