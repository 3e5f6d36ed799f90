/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What a command writes to its ring of marks: a word of where it starts, and then the frames. What
 * comes out must be a whole capture. */
#include "fuzz.h"

#include "capture/capsym-capture-private.h"
#include "capture/capsym-writer-private.h"
#include "record/capsym-collectors-private.h"

#include <sys/socket.h>

/* The words at the start of a ring. */
enum
{
  READ_UP_TO,
  WRITTEN_UP_TO,
  BODY_OFFSET,
  BODY_SIZE
};

static int
ask_for_ring (int socket_fd)
{
  union
  {
    struct cmsghdr header;
    guint8 bytes[CMSG_SPACE (sizeof (int))];
  } control;
  struct msghdr message = { .msg_iov = &(struct iovec){ &(char){ 0 }, 1 },
                            .msg_iovlen = 1,
                            .msg_control = &control,
                            .msg_controllen = sizeof control };
  int fd;

  g_assert_cmpint (write (socket_fd, "CreatRing", 9), ==, 9);
  g_main_context_iteration (NULL, TRUE);
  g_assert_cmpint (recvmsg (socket_fd, &message, 0), ==, 1);
  memcpy (&fd, control.bytes + CMSG_LEN (0), sizeof fd);
  return fd;
}

static void
put (CapsymCollectors *collectors, guint32 *ring, const guint8 *bytes, gsize size)
{
  guint8 *body = (guint8 *)ring + ring[BODY_OFFSET];

  for (gsize i = 0; i < size; i++)
    body[ring[WRITTEN_UP_TO]++ % ring[BODY_SIZE]] = bytes[i];
  capsym_collectors_drain (collectors);
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  capsym_autofd int out_fd = fuzz_open_fd (NULL, 0), socket_fd = -1;
  g_autoptr (CapsymWriter) writer = capsym_writer_new_for_fd (out_fd, "out", NULL);
  CapsymCollectors *collectors = capsym_collectors_new (writer, &socket_fd);
  capsym_autofd int ring_fd = ask_for_ring (socket_fd);
  const gsize ring_size = lseek (ring_fd, 0, SEEK_END);
  guint32 *ring = mmap (NULL, ring_size, PROT_READ | PROT_WRITE, MAP_SHARED, ring_fd, 0);
  CapsymCursor input = capsym_cursor (data, size, FALSE);

  ring[WRITTEN_UP_TO] = capsym_cursor_u32 (&input);
  capsym_collectors_drain (collectors);
  put (collectors, ring, input.at, input.left);
  put (collectors, ring, input.at, input.left);
  capsym_collectors_free (collectors);
  munmap (ring, ring_size);

  g_autoptr (CapsymCapture) capture = capsym_writer_dup_capture (writer, NULL, NULL);
  g_assert_cmpuint (capsym_capture_get_n_damaged_bytes (capture)
                        + capture->n_frames[CAPSYM_FRAME_MALFORMED],
                    ==, 0);
  return 0;
}
