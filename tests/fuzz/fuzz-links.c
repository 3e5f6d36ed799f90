/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A program and the second file that it leads to: a debug file, dwz's, a `.dwo` or a `.dwp`. The
 * input is a word with the program's size, the program, and that file. */
#include "fuzz.h"

#include <fcntl.h>
#include <glib/gstdio.h>

static const char *const names[] = { "prog.dwp", "other" };
static char *folder;
static int other_fd;

static void
remove_folder (void)
{
  for (gsize i = 0; i < G_N_ELEMENTS (names); i++)
    {
      g_autofree char *path = g_build_filename (folder, names[i], NULL);
      g_unlink (path);
    }
  g_rmdir (folder);
}

/* Both names are of one file. */
static void
make_folder (void)
{
  folder = g_dir_make_tmp ("capsym-fuzz-XXXXXX", NULL);
  capsym_autofd int folder_fd = open (folder, O_PATH);

  other_fd = openat (folder_fd, names[0], O_CREAT | O_WRONLY, 0600);
  g_assert_no_errno (linkat (folder_fd, names[0], folder_fd, names[1], 0));
  atexit (remove_folder);
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  CapsymCursor input = capsym_cursor (data, size, FALSE);
  const CapsymCursor program = capsym_cursor_take_part (&input, capsym_cursor_u32 (&input), 1);

  if (folder == NULL)
    make_folder ();
  g_assert_true (capsym_write_at (other_fd, input.at, input.left, 0));
  g_assert_no_errno (ftruncate (other_fd, (off_t)input.left));

  g_autofree char *path = g_build_filename (folder, "prog", NULL);
  g_autoptr (GBytes) bytes = g_bytes_new (program.at, program.left);
  g_autoptr (CapsymFile) file = capsym_file_new_for_bytes (bytes, path);
  fuzz_resolve (file);
  return 0;
}
