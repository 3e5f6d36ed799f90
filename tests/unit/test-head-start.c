/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The copy and the lent bytes equal the file, whenever lending ends and whatever the borrower
 * writes. */
#include "base/capsym-io-private.h"
#include "capture/capsym-frame-reader-private.h"

#define START 256
#define FILE_SIZE (5 * CAPSYM_MIB + 1000)

/* Borrows up to @wanted_end, from a file that is @n_missing bytes shorter than it was said to be.
 * Returns how far it came. */
static guint64
borrow_and_compare (guint64 wanted_end, guint64 n_missing)
{
  g_autofree guint32 *words = g_new (guint32, FILE_SIZE / 4);
  g_autofree guint8 *copy = g_malloc (FILE_SIZE);
  const guint8 *original = (const guint8 *)words;
  capsym_autofd int from_fd = capsym_open_temporary (NULL), to_fd = capsym_open_temporary (NULL);
  guint64 offset = START;
  guint8 *lent;
  gsize size;

  for (guint i = 0; i < FILE_SIZE / 4; i++)
    words[i] = i;
  g_assert_true (capsym_write_at (from_fd, original, FILE_SIZE - n_missing, 0));

  CapsymHeadStart *head_start
      = capsym_head_start_new (from_fd, to_fd, (CapsymRange){ START, FILE_SIZE });

  while (offset < wanted_end
         && (lent = capsym_head_start_borrow (head_start, offset, &size)) != NULL)
    {
      const gsize n_used = g_test_rand_int_range (1, (gint32)size + 1);

      g_assert_cmpuint (size, >=, CAPSYM_MAX_FRAME_SIZE);
      g_assert_cmpmem (lent, size, original + offset, size);
      memset (lent, 0xff, n_used);
      offset += n_used;
    }
  capsym_head_start_stop_lending (head_start);
  g_assert_null (capsym_head_start_borrow (head_start, offset, &size));
  g_usleep (g_test_rand_int_range (0, 2000));

  const guint64 end = capsym_head_start_finish (head_start);

  g_assert_cmpuint (end, >=, offset);
  g_assert_cmpint (capsym_read_at (to_fd, copy, end - START, START), ==, end - START);
  g_assert_cmpmem (copy, end - START, original + START, end - START);
  return offset;
}

static void
test_lending_stops_anywhere (void)
{
  for (guint64 end = 0; end < FILE_SIZE - CAPSYM_MIB; end += 200000)
    g_assert_cmpuint (borrow_and_compare (end, 0), >=, end);
}

static void
test_file_is_cut_short (void)
{
  for (guint64 n_missing = 0; n_missing < FILE_SIZE; n_missing += 400000)
    g_assert_cmpuint (borrow_and_compare (FILE_SIZE, n_missing) + CAPSYM_MIB / 2, >,
                      FILE_SIZE - n_missing);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/head-start/lending-stops-anywhere", test_lending_stops_anywhere);
  g_test_add_func ("/head-start/file-is-cut-short", test_file_is_cut_short);
  return g_test_run ();
}
