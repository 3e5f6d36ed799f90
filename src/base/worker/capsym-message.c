/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "base/worker/capsym-message-private.h"

#include <sys/socket.h>

typedef union
{
  struct cmsghdr header;
  char bytes[CMSG_SPACE (CAPSYM_MAX_MESSAGE_FDS * sizeof (int))];
} Control;

void
capsym_message_clear (CapsymMessage *self)
{
  g_clear_pointer (&self->value, g_variant_unref);
  while (self->n_fds > 0)
    capsym_close (&self->fds[--self->n_fds]);
}

gint32
capsym_message_add_fd (CapsymMessage *self, int fd)
{
  g_assert (self->n_fds < CAPSYM_MAX_MESSAGE_FDS);
  if (fd < 0)
    {
      self->errno_value = errno;
      return -1;
    }
  self->fds[self->n_fds] = fd;
  return (gint32)self->n_fds++;
}

int
capsym_message_steal_fd (CapsymMessage *self, gint32 handle)
{
  return (guint)handle < self->n_fds ? g_steal_fd (&self->fds[handle]) : -1;
}

/* Whether to go on after a system call that gave @result and did not finish the message. */
static gboolean
goes_on (const CapsymChannel *self, gssize result)
{
  return (result > 0 || (result < 0 && (errno == EAGAIN || errno == EINTR)))
         && (self->keeps_waiting == NULL || self->keeps_waiting (self->user_data));
}

static void
advance (struct iovec parts[2], gsize size)
{
  for (guint i = 0; i < 2; i++)
    {
      const gsize done = MIN (size, parts[i].iov_len);

      parts[i] = (struct iovec){ (guint8 *)parts[i].iov_base + done, parts[i].iov_len - done };
      size -= done;
    }
}

gboolean
capsym_channel_send (const CapsymChannel *self, CapsymMessageKind kind, const char *name,
                     const CapsymMessage *message)
{
  g_autoptr (GVariant) boxed = g_variant_ref_sink (g_variant_new_variant (message->value));
  CapsymMessageHeader header = { kind, g_variant_get_size (boxed) };
  struct iovec parts[]
      = { { &header, sizeof header }, { (gpointer)g_variant_get_data (boxed), header.size } };
  struct msghdr packet = { .msg_iov = parts, .msg_iovlen = G_N_ELEMENTS (parts) };
  Control control = { 0 };

  if (g_variant_get_size (boxed) > CAPSYM_MAX_WORKER_MESSAGE_SIZE)
    return FALSE;
  g_strlcpy (header.name, name, sizeof header.name);
  if (message->n_fds > 0)
    {
      const gsize size = message->n_fds * sizeof (int);

      control.header = (struct cmsghdr){ .cmsg_len = CMSG_LEN (size),
                                         .cmsg_level = SOL_SOCKET,
                                         .cmsg_type = SCM_RIGHTS };
      memcpy (CMSG_DATA (&control.header), message->fds, size);
      packet.msg_control = &control;
      packet.msg_controllen = CMSG_SPACE (size);
    }
  for (;;)
    {
      const gssize result = sendmsg (self->fd, &packet, MSG_NOSIGNAL);

      if (result > 0)
        {
          advance (parts, result);
          packet.msg_controllen = 0;
        }
      if (parts[1].iov_len == 0)
        return TRUE;
      if (!goes_on (self, result))
        return FALSE;
    }
}

static void
take_fds (struct msghdr *packet, CapsymMessage *message)
{
  struct cmsghdr *control = CMSG_FIRSTHDR (packet);

  if (control == NULL || control->cmsg_type != SCM_RIGHTS)
    return;
  message->n_fds = (control->cmsg_len - CMSG_LEN (0)) / sizeof (int);
  memcpy (message->fds, CMSG_DATA (control), message->n_fds * sizeof (int));
}

static gboolean
fill (const CapsymChannel *self, gpointer buffer, gsize size, CapsymMessage *message)
{
  for (gsize filled = 0; filled < size;)
    {
      Control control;
      struct iovec part = { (guint8 *)buffer + filled, size - filled };
      struct msghdr packet = { .msg_iov = &part,
                               .msg_iovlen = 1,
                               .msg_control = &control,
                               .msg_controllen = self->accepts_fds ? sizeof control : 0 };
      const gssize result = recvmsg (self->fd, &packet, MSG_CMSG_CLOEXEC);

      if (result > 0)
        {
          filled += result;
          take_fds (&packet, message);
        }
      if (filled < size && !goes_on (self, result))
        return FALSE;
    }
  return TRUE;
}

gboolean
capsym_channel_receive (const CapsymChannel *self, CapsymMessageHeader *header,
                        CapsymMessage *message)
{
  if (!fill (self, header, sizeof *header, message)
      || header->size > CAPSYM_MAX_WORKER_MESSAGE_SIZE)
    return FALSE;
  header->name[sizeof header->name - 1] = '\0';

  g_autofree guint8 *body = g_try_malloc (header->size);

  if (body == NULL || !fill (self, body, header->size, message))
    return FALSE;

  g_autoptr (GBytes) bytes = g_bytes_new_take (g_steal_pointer (&body), header->size);
  g_autoptr (GVariant) boxed
      = g_variant_ref_sink (g_variant_new_from_bytes (G_VARIANT_TYPE_VARIANT, bytes, FALSE));

  message->value = g_variant_get_variant (boxed);
  return TRUE;
}
