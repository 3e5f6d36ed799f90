/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perf/live/capsym-ring-private.h"

#include <sys/mman.h>

struct _CapsymRing
{
  int event_fd;
  struct perf_event_mmap_page *control;
  const guint8 *data;
  gsize size;
};

CapsymRing *
capsym_ring_new (int event_fd, guint n_pages)
{
  capsym_autofd int fd = event_fd;
  const gsize page_size = sysconf (_SC_PAGESIZE);

  /* Mapped writable, so that the kernel heeds our tail and never overwrites what is unread. */
  guint8 *pages
      = mmap (NULL, (n_pages + 1) * page_size, PROT_READ | PROT_WRITE, MAP_SHARED, event_fd, 0);
  if (pages == MAP_FAILED)
    return NULL;

  CapsymRing *self = g_new (CapsymRing, 1);
  *self = (CapsymRing){ g_steal_fd (&fd), (struct perf_event_mmap_page *)pages, pages + page_size,
                        n_pages * page_size };
  return self;
}

void
capsym_ring_free (CapsymRing *self)
{
  munmap (self->control, self->size + sysconf (_SC_PAGESIZE));
  capsym_close (&self->event_fd);
  g_free (self);
}

int
capsym_ring_get_fd (const CapsymRing *self)
{
  return self->event_fd;
}

static gsize
get_room_after (const CapsymRing *self, guint64 tail)
{
  return self->size
         - MIN (__atomic_load_n (&self->control->data_head, __ATOMIC_SEQ_CST) - tail, self->size);
}

gsize
capsym_ring_get_room (const CapsymRing *self)
{
  return get_room_after (self, self->control->data_tail);
}

gsize
capsym_ring_get_size (const CapsymRing *self)
{
  return self->size;
}

/* Calls @func for the record at @position, and returns the position of the next. */
static guint64
visit_record (const CapsymRing *self, guint64 position, guint64 head, CapsymRingFunc func,
              gpointer user_data)
{
  /* Records are 8-aligned, so a header never wraps, though the rest may. */
  const gsize at = position & (self->size - 1);
  const gsize size = capsym_perf_record_get_size (self->data + at, FALSE);

  if (size < CAPSYM_PERF_HEADER_SIZE || size > head - position || size % 8 != 0)
    return head;
  if (size <= self->size - at)
    func (self->data + at, size, user_data);
  else
    {
      g_autofree guint8 *whole = g_malloc (size);
      memcpy (mempcpy (whole, self->data + at, self->size - at), self->data,
              size - (self->size - at));
      func (whole, size, user_data);
    }
  return position + size;
}

guint64
capsym_ring_get_head (const CapsymRing *self)
{
  return __atomic_load_n (&self->control->data_head, __ATOMIC_ACQUIRE);
}

guint64
capsym_ring_peek (const CapsymRing *self, guint64 position, CapsymRingFunc func, gpointer user_data)
{
  const guint64 head = capsym_ring_get_head (self);

  while (position != head && capsym_ring_get_head (self) - position <= self->size)
    position = visit_record (self, position, head, func, user_data);
  return head;
}

gsize
capsym_ring_drain (CapsymRing *self, CapsymRingFunc func, gpointer user_data)
{
  const guint64 head = capsym_ring_get_head (self);
  guint64 tail = self->control->data_tail;
  gsize least_room = self->size;

  while (tail != head)
    {
      const guint64 old_tail = tail;

      tail = visit_record (self, tail, head, func, user_data);
      __atomic_store_n (&self->control->data_tail, tail, __ATOMIC_SEQ_CST);

      /* Measured after the store: until then, the kernel saw only the room left by the old tail. */
      least_room = MIN (least_room, get_room_after (self, old_tail));
    }
  return least_room;
}
