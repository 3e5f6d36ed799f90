/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Counting through a stack store gives what counting each stack does, on random stacks. */
#include "resolve/capsym-stack-store-private.h"

#define N_PIDS 3
#define N_PATHS 40
#define MAX_DEPTH 150
#define N_SAMPLES 20000

/* This pid's code is replaced at this time. */
#define CHANGING_PID 2
#define CHANGE_TIME (N_SAMPLES / 2)

static const CapsymRange kernel_range = { 100, 200 };

static guint
find_span (CapsymAddressCache *cache, const CapsymSample *sample, CapsymAddress address,
           guint depth, guint32 *value)
{
  const gboolean changes = sample->pid == CHANGING_PID, is_late = sample->time >= CHANGE_TIME;

  return capsym_address_cache_add_span (cache, changes && is_late ? CHANGE_TIME : G_MININT64,
                                        changes && !is_late ? CHANGE_TIME - 1 : G_MAXINT64, NULL);
}

static guint64
draw_word (int marker_odds)
{
  static const guint64 rare[] = { CAPSYM_MARKER_USER,
                                  CAPSYM_MARKER_USER,
                                  CAPSYM_MARKER_KERNEL,
                                  CAPSYM_MARKER_GUEST,
                                  CAPSYM_FIRST_JITMAP_ADDRESS,
                                  G_MAXUINT64,
                                  0 };

  return g_test_rand_int_range (0, marker_odds) == 0
             ? rare[g_test_rand_int_range (0, G_N_ELEMENTS (rare))]
             : (guint64)g_test_rand_int_range (1, 2000);
}

/* Each stack is the outer part of one of a few paths, under a new start. */
static CapsymSample
draw_sample (guint64 paths[N_PATHS][MAX_DEPTH], gint64 time, guint64 *stack)
{
  const guint depth = g_test_rand_int_range (0, MAX_DEPTH + 1);

  memcpy (stack, paths[g_test_rand_int_range (0, N_PATHS)] + MAX_DEPTH - depth,
          depth * sizeof *stack);
  stack[0] = time % 4 == 0   ? draw_word (3)
             : time % 4 == 1 ? CAPSYM_MARKER_KERNEL
                             : CAPSYM_MARKER_USER;
  stack[1] = draw_word (10);
  return (CapsymSample){ time, g_test_rand_int_range (0, N_PIDS), .n_addresses = depth, stack };
}

static GHashTable *
list_counts (const CapsymAddressCache *cache, gint32 pid)
{
  const CapsymAddressTable *table = g_hash_table_lookup (cache->tables, GINT_TO_POINTER (pid));
  GHashTable *counts = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (const CapsymAddressSlot *slot = table->slots; slot < table->slots + table->n_slots; slot++)
    if (slot->kind != 0)
      g_hash_table_add (counts, g_strdup_printf ("%" G_GUINT64_FORMAT " %d %u", slot->address,
                                                 (int)slot->kind, slot->value));
  return counts;
}

static void
assert_has (gpointer key, gpointer value, gpointer set)
{
  g_assert_true (g_hash_table_contains (set, key));
}

static void
test_counts (gconstpointer n_bytes)
{
  static guint64 paths[N_PATHS][MAX_DEPTH];
  CapsymStackStore *store = capsym_stack_store_new (GPOINTER_TO_SIZE (n_bytes));
  g_autoptr (GHashTable) mixed_pids = g_hash_table_new (NULL, NULL);
  CapsymAddressCache direct, stored;
  guint n_flushes = 0;

  capsym_address_cache_init (&direct, kernel_range, find_span, NULL);
  capsym_address_cache_init (&stored, kernel_range, find_span, NULL);
  for (guint i = 0; i < N_PATHS * MAX_DEPTH; i++)
    paths[i / MAX_DEPTH][i % MAX_DEPTH] = draw_word (30);
  for (gint64 time = 0; time < N_SAMPLES; time++)
    {
      guint64 stack[MAX_DEPTH];
      const CapsymSample sample = draw_sample (paths, time, stack);

      capsym_address_cache_count (&direct, &sample, 1);
      if (!capsym_stack_store_has_room (store))
        {
          capsym_stack_store_flush (store, &stored, mixed_pids);
          n_flushes++;
        }
      capsym_stack_store_add (store, &sample, 1);
    }
  capsym_stack_store_flush (store, &stored, mixed_pids);
  g_assert_cmpint (n_flushes > 0, ==, n_bytes == NULL);
  g_assert_true (g_hash_table_remove (mixed_pids, GINT_TO_POINTER (CHANGING_PID)) || n_flushes > 0);
  g_assert_cmpuint (g_hash_table_size (mixed_pids), ==, 0);

  for (gint32 pid = 0; pid < CHANGING_PID; pid++)
    {
      g_autoptr (GHashTable) expected = list_counts (&direct, pid),
                             got = list_counts (&stored, pid);

      g_assert_cmpuint (g_hash_table_size (got), ==, g_hash_table_size (expected));
      g_hash_table_foreach (got, assert_has, expected);
    }
  capsym_address_cache_clear (&direct);
  capsym_address_cache_clear (&stored);
  capsym_stack_store_free (store);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_data_func ("/stack-store/counts", GSIZE_TO_POINTER (32 * CAPSYM_MIB), test_counts);
  g_test_add_data_func ("/stack-store/counts-when-it-fills", NULL, test_counts);
  return g_test_run ();
}
