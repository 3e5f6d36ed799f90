/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A held file is never read once it has changed, whatever the budgets allow. */
#include "files/capsym-elf-private.h"
#include "files/capsym-file-store-private.h"

#include <fcntl.h>
#include <glib/gstdio.h>

typedef struct
{
  const char *path;
  guint64 copy_budget;
  gboolean survives;
} Row;

/* With one descriptor allowed, the second file is copied before the store returns. */
static const Row rows[] = {
  { "/store/copies-past-the-descriptor-limit", CAPSYM_MIB, TRUE },
  { "/store/gives-up-past-both-limits", 0, FALSE },
};

static CapsymHeldFile *
hold (CapsymFileStore *store, const char *path)
{
  struct stat status;
  g_assert_no_errno (stat (path, &status));

  const CapsymMap map
      = { getpid (), capsym_now () + CAPSYM_NS_PER_SECOND, 0x1000, 0x2000, 0, status.st_ino, path };
  capsym_file_store_note_map (store, &map, status.st_dev);
  return capsym_file_store_find (store, &map);
}

static void
test_overwritten (gconstpointer data)
{
  const Row *row = data;
  g_autoptr (CapsymFileStore) store = capsym_file_store_new (row->copy_budget, 1);
  g_autofree char *path = NULL;
  capsym_autofd int fd = g_file_open_tmp (NULL, &path, NULL);
  char text[6];

  g_assert_cmpint (pwrite (fd, "before", 6, 0), ==, 6);
  capsym_file_store_start_keeping (store);
  g_assert_nonnull (hold (store, "/bin/sh"));
  CapsymHeldFile *held = hold (store, path);
  g_assert_true (held != NULL && held == hold (store, path));
  g_assert_cmpint (pwrite (fd, "and after", 9, 0), ==, 9);
  g_unlink (path);

  g_autoptr (CapsymFile) file = capsym_held_file_open (held);
  g_assert_cmpint (file != NULL, ==, row->survives);
  g_assert_true (file == NULL
                 || (capsym_file_read (file, 0, text, 6) && memcmp (text, "before", 6) == 0));
}

static void
test_repeated (void)
{
  g_autoptr (CapsymFileStore) store = capsym_file_store_new (CAPSYM_MIB, 0);
  g_autofree char *path = NULL;
  capsym_autofd int fd = g_file_open_tmp (NULL, &path, NULL);
  struct stat status;

  g_assert_no_errno (fstat (fd, &status));
  CapsymMap again = { 1, 1, 0x1000, 0x2000, 0, status.st_ino, path };
  g_assert_false (capsym_file_store_note_repeated_map (store, &again, status.st_dev));
  const CapsymHeldFile *held = hold (store, path);
  g_assert_true (capsym_file_store_note_repeated_map (store, &again, status.st_dev));
  g_assert_true (held != NULL && capsym_file_store_find (store, &again) == held);

  /* A file's times move in clock ticks. */
  g_usleep (30000);
  g_assert_cmpint (pwrite (fd, "rebuilt", 7, 0), ==, 7);
  again.time = capsym_now ();
  g_assert_false (capsym_file_store_note_repeated_map (store, &again, status.st_dev));
  g_unlink (path);
  g_assert_false (capsym_file_store_note_repeated_map (store, &again, status.st_dev));
}

static void
test_large_and_old (void)
{
  g_autoptr (CapsymFileStore) store = capsym_file_store_new (64 * CAPSYM_MIB, 0);
  g_autofree char *path = NULL;
  capsym_autofd int fd = g_file_open_tmp (NULL, &path, NULL);

  g_assert_no_errno (ftruncate (fd, 32 * CAPSYM_MIB));
  g_assert_no_errno (futimens (fd, (struct timespec[]){ { 1 }, { 1 } }));
  capsym_file_store_start_keeping (store);

  CapsymHeldFile *held = hold (store, path);
  g_unlink (path);

  g_autoptr (CapsymFile) deleted = capsym_held_file_open (held);
  g_assert_true (deleted != NULL && held->stays_open);
  g_assert_cmpint (pwrite (fd, "rebuilt", 7, 0), ==, 7);
  g_assert_null (capsym_held_file_open (held));
}

static void
test_elf_cut_while_open (void)
{
  g_autofree char *path = NULL;
  capsym_autofd int fd = g_file_open_tmp (NULL, &path, NULL);
  g_autoptr (CapsymFile) own = capsym_file_open ("/proc/self/exe", NULL);
  g_autoptr (GBytes) bytes = capsym_file_read_all (own, NULL);

  g_assert_cmpint (write (fd, g_bytes_get_data (bytes, NULL), own->size), ==, own->size);
  g_autoptr (CapsymFile) file = capsym_file_open (path, NULL);
  g_autoptr (CapsymElf) elf = capsym_elf_open (file, NULL);
  g_unlink (path);
  g_assert_nonnull (elf);

  g_assert_no_errno (ftruncate (fd, 0));
  g_assert_null (capsym_elf_read_section (elf, capsym_elf_find_section (elf, ".text")));
  g_assert_true (capsym_file_has_changed (file));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  for (gsize i = 0; i < G_N_ELEMENTS (rows); i++)
    g_test_add_data_func (rows[i].path, &rows[i], test_overwritten);
  g_test_add_func ("/store/large-and-old-is-not-copied", test_large_and_old);
  g_test_add_func ("/store/elf-cut-while-open", test_elf_cut_while_open);
  g_test_add_func ("/store/repeated-until-rebuilt", test_repeated);
  return g_test_run ();
}
