/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The timed range map and live processes against a naive one, on seeded random maps. */
#include "base/capsym-timed-range-map-private.h"
#include "process/capsym-live-processes-private.h"

#define N_ADDRESSES 48
#define N_TIMES 16
#define MAX_MAPS 80

static guint
make_maps (GRand *random, CapsymMap *maps)
{
  const guint count = g_rand_int_range (random, 0, MAX_MAPS);

  for (guint i = 0; i < count; i++)
    {
      maps[i] = (CapsymMap){ .pid = 1, .inode = i, .path = "" };
      maps[i].time = g_rand_int_range (random, 1, N_TIMES - 1);
      maps[i].start = g_rand_int_range (random, 0, N_ADDRESSES - 8);
      maps[i].end = maps[i].start + g_rand_int_range (random, 0, N_ADDRESSES - (int)maps[i].start);
    }
  return count;
}

static const CapsymMap *
find_naively (const CapsymMap *maps, guint count, guint64 address, gint64 time)
{
  const CapsymMap *found = NULL;

  for (guint i = 0; i < count; i++)
    if (address >= maps[i].start && address < maps[i].end && maps[i].time <= time
        && (found == NULL || maps[i].time >= found->time))
      found = &maps[i];
  return found;
}

static void
check_point (const CapsymTimedRangeMap *range_map, const CapsymMap *maps, guint count,
             guint64 address, gint64 time)
{
  CapsymSpan span = CAPSYM_SPAN_ALL;
  const CapsymMap *found = capsym_timed_range_map_lookup (range_map, address, time, &span);

  g_assert_true (capsym_span_contains (&span, address, time));
  for (guint64 other = span.start; other <= MIN (span.last, N_ADDRESSES); other++)
    for (gint64 when = MAX (span.from, 0); when <= MIN (span.until, N_TIMES); when++)
      g_assert_true (found == find_naively (maps, count, other, when));
}

static void
test_range_map (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);

  for (guint round = 0; round < 200; round++)
    {
      g_autoptr (CapsymTimedRangeMap) range_map = capsym_timed_range_map_new ();
      CapsymMap maps[MAX_MAPS];
      const guint count = make_maps (random, maps);

      for (guint i = 0; i < count; i++)
        {
          capsym_timed_range_map_add (range_map, maps[i].start, maps[i].end, maps[i].time,
                                      &maps[i]);
          /* Now after each range, now seldom, so that ranges lie in several trees and outside any.
           */
          if (g_rand_int_range (random, 0, 1 + (int)round % 40) == 0)
            capsym_timed_range_map_build_index (range_map);
        }
      for (guint i = 0; i < N_ADDRESSES * N_TIMES; i++)
        check_point (range_map, maps, count, i / N_TIMES, i % N_TIMES);
    }
}

static void
check_process (const CapsymProcess *process, const CapsymMap *maps, guint count)
{
  for (guint64 address = 0; address < N_ADDRESSES; address++)
    {
      const CapsymMap *found = capsym_process_find_current_map (process, address),
                      *expected = find_naively (maps, count, address, MAX_MAPS);
      g_assert_cmpint (found != NULL ? (int)found->inode : -1, ==,
                       expected != NULL ? (int)expected->inode : -1);
    }
}

static void
test_live_processes (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (2);

  for (guint round = 0; round < 500; round++)
    {
      g_autoptr (CapsymLiveProcesses) live = capsym_live_processes_new ();
      CapsymMap maps[MAX_MAPS];
      const guint count = make_maps (random, maps);

      for (guint i = 0; i < count; i++)
        {
          if (i == count / 2)
            capsym_live_processes_fork (live, i, 1, 2);
          maps[i].time = i + 1;
          capsym_live_processes_add (live, &maps[i]);
          check_process (capsym_live_processes_get (live, 1), maps, i + 1);
        }
      check_process (capsym_live_processes_get (live, 2), maps, count / 2);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/timed-range-map/agrees-with-naive-model", test_range_map);
  g_test_add_func ("/live-processes/agree-with-naive-model", test_live_processes);
  return g_test_run ();
}
