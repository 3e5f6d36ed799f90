/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The writer against the reader, in both byte orders, and a capture cut at every byte. */
#include "base/capsym-io-private.h"
#include "capture/capsym-capture-private.h"
#include "capture/capsym-note-private.h"
#include "capture/capsym-writer-private.h"

#include <fcntl.h>
#include <sys/mman.h>

static const guint64 stack[] = { CAPSYM_MARKER_USER, 0x1122334455667788, 2 };
static const CapsymMap map = { 7, 20, 0x1000, 0x2000, 0x300, 99, "/lib/caf\xe9.so", "0123abcd" };
static const char odd_name[] = "a=b\n100% \xff";

static int
write_capture (gboolean swap, GBytes *file)
{
  const int fd = memfd_create ("capture", MFD_CLOEXEC);
  CapsymFileHeader header = capsym_file_header_new (0, 0);

  header.flags ^= swap;
  g_autoptr (CapsymWriter) writer = capsym_writer_new_with_header (fd, "capture", &header, NULL);
  capsym_writer_add_process (writer, 10, 7, "prog --flag");
  capsym_writer_add_map (writer, &map);
  capsym_writer_add_sample (writer, 30, 1, 7, 8, stack, G_N_ELEMENTS (stack));
  capsym_writer_add_fork (writer, 40, 7, 9);
  capsym_writer_add_mark (writer, 50, 7, 5, "a group whose name is far too long", "name",
                          "message");
  capsym_note_write_thread (writer, 60, 7, 8, odd_name);
  capsym_writer_add_exit (writer, 70, 7);
  capsym_writer_add_file (writer, 70, "file.gz", file);
  g_assert_true (capsym_writer_flush (writer, NULL));
  return fd;
}

static CapsymFrame
next (CapsymFrameReader *reader, CapsymFrameType type)
{
  CapsymFrame frame;
  g_assert_true (capsym_frame_reader_next (reader, &frame));
  g_assert_cmpint (frame.type, ==, type);
  g_assert_cmpint (frame.pid, ==, 7);
  return frame;
}

static void
check_frames (CapsymCapture *capture)
{
  g_auto (CapsymFrameReader) reader = { 0 };

  capsym_capture_read_all (capture, &reader);
  g_assert_cmpstr (next (&reader, CAPSYM_FRAME_PROCESS).command_line, ==, "prog --flag");

  CapsymFrame frame = next (&reader, CAPSYM_FRAME_MAP);
  g_assert_true (frame.map.time == 20 && frame.map.start == map.start && frame.map.end == map.end
                 && frame.map.file_offset == map.file_offset && frame.map.inode == map.inode);
  g_assert_cmpstr (frame.map.path, ==, map.path);
  g_assert_cmpstr (frame.map.build_id, ==, map.build_id);

  frame = next (&reader, CAPSYM_FRAME_SAMPLE);
  g_assert_true (frame.cpu == 1 && frame.stack.tid == 8);
  g_assert_cmpmem (frame.stack.addresses, frame.stack.n_addresses * 8, stack, sizeof stack);
  g_assert_cmpint (next (&reader, CAPSYM_FRAME_FORK).child_pid, ==, 9);
  g_assert_cmpstr (next (&reader, CAPSYM_FRAME_MARK).mark.group, ==, "a group whose name is f");

  frame = next (&reader, CAPSYM_FRAME_METADATA);
  g_autofree char *name = capsym_note_dup_string (&frame, "name");
  g_assert_cmpstr (name, ==, odd_name);
  g_assert_cmpuint (capsym_note_get_number (&frame, "tid"), ==, 8);
}

static void
test_round_trip (gconstpointer swap)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_autofree guint32 *noise = g_new (guint32, 100000);
  for (guint i = 0; i < 100000; i++)
    noise[i] = g_rand_int (random);

  g_autoptr (GBytes) plain = g_bytes_new (noise, 100000 * sizeof *noise);
  g_autoptr (GBytes) packed = capsym_gzip (plain, NULL);
  capsym_autofd int fd = write_capture (GPOINTER_TO_INT (swap), packed);
  g_autoptr (CapsymCapture) capture = capsym_capture_open_fd (fd, "capture", NULL, NULL);
  g_autoptr (GBytes) file = capsym_capture_dup_file (capture, "file", NULL);

  check_frames (capture);
  g_assert_true (g_bytes_equal (file, plain));
  g_assert_cmpint (capsym_capture_get_duration (capture), ==, 70);
  g_assert_cmpuint (capsym_capture_get_n_damaged_bytes (capture), ==, 0);
}

static void
test_cut_at_any_byte (void)
{
  g_autoptr (GBytes) file = g_bytes_new_static ("text", 4);
  capsym_autofd int fd = write_capture (FALSE, file);
  g_autoptr (CapsymCapture) whole = capsym_capture_open_fd (fd, "capture", NULL, NULL);
  g_autofree gboolean *ends_frame = g_new0 (gboolean, whole->frames_end + 1);
  g_auto (CapsymFrameReader) reader = { 0 };
  CapsymFrame frame;

  ends_frame[CAPSYM_HEADER_SIZE] = TRUE;
  capsym_capture_read_all (whole, &reader);
  while (capsym_frame_reader_next (&reader, &frame))
    ends_frame[frame.offset + frame.length] = TRUE;

  for (guint64 size = whole->frames_end; size-- > CAPSYM_HEADER_SIZE;)
    {
      guint64 damaged = 0;
      while (!ends_frame[size - damaged])
        damaged++;
      g_assert_no_errno (ftruncate (fd, (off_t)size));
      g_autoptr (CapsymCapture) cut = capsym_capture_open_fd (fd, "capture", NULL, NULL);
      g_assert_cmpuint (capsym_capture_get_n_damaged_bytes (cut), ==, damaged);
      g_assert_false (capsym_capture_has_file (cut, "file.gz"));
    }
}

static void
test_cut_while_open (void)
{
  g_autoptr (GBytes) file = g_bytes_new_static ("text", 4);
  capsym_autofd int fd = write_capture (FALSE, file);
  g_autoptr (CapsymCapture) capture = capsym_capture_open_fd (fd, "capture", NULL, NULL);
  g_auto (CapsymFrameReader) reader = { 0 };
  CapsymFrame frame;

  g_assert_no_errno (ftruncate (fd, 300));
  capsym_capture_read_all (capture, &reader);
  while (capsym_frame_reader_next (&reader, &frame))
    continue;
  g_assert_false (capsym_capture_check_reader (capture, &reader, NULL));
  g_assert_null (capsym_capture_dup_file (capture, "file.gz", NULL));
}

static void
test_write_error_stays (void)
{
  capsym_autofd int fd = memfd_create ("capture", MFD_CLOEXEC | MFD_ALLOW_SEALING);
  g_autoptr (CapsymWriter) writer = capsym_writer_new_for_fd (fd, "capture", NULL);

  g_assert_no_errno (fcntl (fd, F_ADD_SEALS, F_SEAL_GROW));
  capsym_writer_add_exit (writer, 1, 7);
  for (guint i = 0; i < 2; i++)
    {
      g_autoptr (GError) error = NULL;
      g_assert_false (capsym_writer_flush (writer, &error));
      g_assert_error (error, G_IO_ERROR, G_IO_ERROR_PERMISSION_DENIED);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_data_func ("/capture/round-trip/native", GINT_TO_POINTER (FALSE), test_round_trip);
  g_test_add_data_func ("/capture/round-trip/swapped", GINT_TO_POINTER (TRUE), test_round_trip);
  g_test_add_func ("/capture/cut-at-any-byte", test_cut_at_any_byte);
  g_test_add_func ("/capture/cut-while-open", test_cut_while_open);
  g_test_add_func ("/capture/write-error-stays", test_write_error_stays);
  return g_test_run ();
}
