/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "record/capsym-ring-poller-private.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

static gboolean
watch_fd (const CapsymRingPoller *self, int fd)
{
  return epoll_ctl (self->epoll_fd, EPOLL_CTL_ADD, fd,
                    &(struct epoll_event){ .events = EPOLLIN, .data.fd = fd })
             == 0
         || errno == EEXIST;
}

gboolean
capsym_ring_poller_update (CapsymRingPoller *self, const GArray *rings, gboolean ignores_samples)
{
  self->ignores_samples = ignores_samples;
  for (guint cpu = 0; cpu < rings->len; cpu++)
    for (CapsymRingKind kind = 0; kind < CAPSYM_N_RING_KINDS; kind++)
      {
        const CapsymRing *ring = g_array_index (rings, CapsymCpuRings, cpu).by_kind[kind];

        if (ring != NULL && kind == CAPSYM_RING_SAMPLES && ignores_samples)
          epoll_ctl (self->epoll_fd, EPOLL_CTL_DEL, capsym_ring_get_fd (ring), NULL);
        else if (ring != NULL && !watch_fd (self, capsym_ring_get_fd (ring)))
          return FALSE;
      }
  return TRUE;
}

gboolean
capsym_ring_poller_init (CapsymRingPoller *self, const GArray *rings, GError **error)
{
  *self = (CapsymRingPoller){ epoll_create1 (EPOLL_CLOEXEC), eventfd (0, EFD_CLOEXEC) };
  if (watch_fd (self, self->stop_fd) && capsym_ring_poller_update (self, rings, FALSE))
    return TRUE;

  g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED, _ ("Cannot watch the sample buffers: %s"),
               g_strerror (errno));
  capsym_ring_poller_clear (self);
  return FALSE;
}

void
capsym_ring_poller_clear (CapsymRingPoller *self)
{
  capsym_close (&self->epoll_fd);
  capsym_close (&self->stop_fd);
}

gboolean
capsym_ring_poller_wait (CapsymRingPoller *self, gint64 deadline)
{
  const struct timespec timeout = { 0, MAX (deadline - capsym_now (), 0) };
  struct epoll_event ready[64];
  gboolean is_stopped = FALSE;

  /* epoll's own timeout is in whole milliseconds. */
  if (ppoll (&(struct pollfd){ self->epoll_fd, POLLIN }, 1, &timeout, NULL) == 0)
    return TRUE;

  const int count = epoll_wait (self->epoll_fd, ready, G_N_ELEMENTS (ready), 0);

  for (int i = 0; i < count; i++)
    {
      is_stopped |= ready[i].data.fd == self->stop_fd;

      /* Once the thread that mapped it has ended, a ring would wake epoll for ever. */
      if (ready[i].events & (EPOLLHUP | EPOLLERR))
        epoll_ctl (self->epoll_fd, EPOLL_CTL_DEL, ready[i].data.fd, NULL);
    }
  return !is_stopped;
}

void
capsym_ring_poller_stop (CapsymRingPoller *self)
{
  eventfd_write (self->stop_fd, 1);
}
