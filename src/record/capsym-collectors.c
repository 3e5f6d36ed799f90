/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "record/capsym-collectors-private.h"

#include "capture/capsym-frame-copier-private.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <sys/mman.h>
#include <sys/socket.h>

#define REQUEST "CreatRing" /* sic */
#define BODY_SIZE ((guint32)CAPSYM_MIB)

/* The type of the frame with which a thread ends. */
#define END_OF_THREAD 0xFF

/* A ring's first page. The body follows it. */
typedef struct
{
  guint32 read_up_to;
  guint32 written_up_to;
  guint32 body_offset;
  guint32 body_size;
} RingHeader;

typedef struct
{
  RingHeader *header;
  guint32 position;
  CapsymFrameCopier *copier;
} CollectorRing;

struct _CapsymCollectors
{
  CapsymWriter *writer;
  int socket_fd;
  GSource *listener;
  gsize n_matched; /* characters of REQUEST received so far */
  GPtrArray *rings;
  guint8 *copy; /* of a ring's body, so that the command cannot change a frame once checked */
};

static guint32
get_body_offset (void)
{
  return sysconf (_SC_PAGESIZE);
}

static void
free_ring (gpointer data)
{
  CollectorRing *ring = data;

  munmap (ring->header, get_body_offset () + BODY_SIZE);
  capsym_frame_copier_free (ring->copier);
  g_free (ring);
}

/* Returns its descriptor, or -1. Sealed, since reading past a shortened file raises SIGBUS. */
static int
add_ring (CapsymCollectors *self)
{
  const guint32 size = get_body_offset () + BODY_SIZE;
  capsym_autofd int fd = memfd_create ("capsym-ring", MFD_CLOEXEC | MFD_ALLOW_SEALING);
  if (self->rings->len == CAPSYM_MAX_COLLECTOR_RINGS || ftruncate (fd, size) != 0
      || fcntl (fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) != 0)
    return -1;

  RingHeader *header = mmap (NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  if (header == MAP_FAILED)
    return -1;

  CollectorRing *ring = g_new (CollectorRing, 1);
  *header = (RingHeader){ .body_offset = get_body_offset (), .body_size = BODY_SIZE };
  *ring
      = (CollectorRing){ header, 0,
                         capsym_frame_copier_new (self->writer, &(CapsymFrameCopierOptions){ 0 }) };
  g_ptr_array_add (self->rings, ring);
  return g_steal_fd (&fd);
}

/* Answers a request with one byte and a new ring's descriptor. The byte alone is a refusal. */
static void
send_ring (CapsymCollectors *self)
{
  capsym_autofd int fd = add_ring (self);
  union
  {
    struct cmsghdr header;
    guint8 bytes[CMSG_SPACE (sizeof fd)];
  } control
      = { { .cmsg_len = CMSG_LEN (sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS } };
  const struct msghdr message = { .msg_iov = &(struct iovec){ &(char){ 0 }, 1 },
                                  .msg_iovlen = 1,
                                  .msg_control = &control,
                                  .msg_controllen = fd >= 0 ? sizeof control : 0 };

  memcpy (control.bytes + CMSG_LEN (0), &fd, sizeof fd);
  sendmsg (self->socket_fd, &message, MSG_NOSIGNAL | MSG_DONTWAIT);
}

static gboolean
on_readable (int fd, GIOCondition condition, gpointer data)
{
  CapsymCollectors *self = data;
  char text[256];
  const gssize length = recv (fd, text, sizeof text, MSG_DONTWAIT);

  for (gssize i = 0; i < length; i++)
    {
      self->n_matched = text[i] == REQUEST[self->n_matched] ? self->n_matched + 1 : 0;
      if (self->n_matched == strlen (REQUEST))
        {
          self->n_matched = 0;
          send_ring (self);
        }
    }
  return length > 0 || (length < 0 && errno == EAGAIN);
}

CapsymCollectors *
capsym_collectors_new (CapsymWriter *writer, int *command_fd)
{
  int sockets[2];
  if (socketpair (AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
    return NULL;

  CapsymCollectors *self = g_new0 (CapsymCollectors, 1);
  self->writer = writer;
  self->socket_fd = sockets[0];
  self->rings = g_ptr_array_new_with_free_func (free_ring);
  self->copy = g_malloc (BODY_SIZE);
  self->listener = g_unix_fd_source_new (self->socket_fd, G_IO_IN);
  g_source_set_callback (self->listener, G_SOURCE_FUNC (on_readable), self, NULL);
  g_source_attach (self->listener, g_main_context_get_thread_default ());
  *command_fd = sockets[1];
  return self;
}

void
capsym_collectors_stop_listening (CapsymCollectors *self)
{
  if (self->listener != NULL)
    g_source_destroy (self->listener);
  g_clear_pointer (&self->listener, g_source_unref);
  capsym_close (&self->socket_fd);
}

void
capsym_collectors_free (CapsymCollectors *self)
{
  capsym_collectors_stop_listening (self);
  g_ptr_array_unref (self->rings);
  g_free (self->copy);
  g_free (self);
}

/* Returns whether the ring's thread is still running. After a malformed frame, the rest of what
 * the ring holds now is skipped. */
static gboolean
drain_ring (CollectorRing *ring, guint8 *copy)
{
  const guint8 *body = (const guint8 *)ring->header + get_body_offset ();
  const guint32 end = __atomic_load_n (&ring->header->written_up_to, __ATOMIC_ACQUIRE) % BODY_SIZE;
  const guint32 size = (end + BODY_SIZE - ring->position) % BODY_SIZE;
  const guint32 before_wrap = MIN (size, BODY_SIZE - ring->position);
  CapsymFrame frame;

  memcpy (mempcpy (copy, body + ring->position, before_wrap), body, size - before_wrap);
  ring->position = end;
  __atomic_store_n (&ring->header->read_up_to, end, __ATOMIC_RELEASE);
  for (guint32 done = 0; capsym_frame_decode (&frame, copy + done, size - done, FALSE);
       done += frame.length)
    {
      if (frame.bytes[CAPSYM_FRAME_TYPE_OFFSET] == END_OF_THREAD)
        return FALSE;
      capsym_frame_copier_add (ring->copier, &frame);
    }
  return TRUE;
}

void
capsym_collectors_drain (CapsymCollectors *self)
{
  for (guint i = self->rings->len; i-- > 0;)
    if (!drain_ring (self->rings->pdata[i], self->copy))
      g_ptr_array_remove_index_fast (self->rings, i);
}
