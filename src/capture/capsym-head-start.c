/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "capture/capsym-head-start-private.h"

#include "base/capsym-io-private.h"
#include "capture/capsym-frame-private.h"

#define STEP (CAPSYM_MIB / 4)
#define N_BLOCKS 4

typedef struct
{
  guint8 room[CAPSYM_MAX_FRAME_SIZE]; /* for what was left of the block before */
  guint8 bytes[STEP];
} Block;

struct _CapsymHeadStart
{
  int from_fd;
  int to_fd;
  CapsymRange uncopied;
  gint is_stopped;
  GThread *thread;
  Block *blocks;

  /* Of blocks. The head start itself stands for the end of lending. */
  GAsyncQueue *empty;
  GAsyncQueue *filled;

  /* The borrower's. */
  Block *lent; /* or NULL */
  guint64 lent_end;
  gboolean has_ended_lending;
};

static gboolean
may_step (CapsymHeadStart *self)
{
  return !g_atomic_int_get (&self->is_stopped) && self->uncopied.end - self->uncopied.start >= STEP;
}

static gboolean
copy_through (const CapsymHeadStart *self, Block *block)
{
  return capsym_read_at (self->from_fd, block->bytes, STEP, self->uncopied.start) == STEP
         && capsym_write_at (self->to_fd, block->bytes, STEP, self->uncopied.start);
}

static gpointer
copy (gpointer data)
{
  CapsymHeadStart *self = data;
  CapsymRange *uncopied = &self->uncopied;

  for (gpointer block; may_step (self) && (block = g_async_queue_pop (self->empty)) != self
                       && copy_through (self, block);
       uncopied->start += STEP)
    g_async_queue_push (self->filled, block);
  g_async_queue_push (self->filled, self);

  while (may_step (self)
         && capsym_copy_range (self->from_fd, uncopied->start, self->to_fd, uncopied->start, STEP))
    uncopied->start += STEP;
  return NULL;
}

CapsymHeadStart *
capsym_head_start_new (int from_fd, int to_fd, CapsymRange range)
{
  if (range.end < range.start + CAPSYM_MIB)
    return NULL;

  CapsymHeadStart *self = g_new (CapsymHeadStart, 1);

  *self = (CapsymHeadStart){ from_fd,
                             to_fd,
                             range,
                             .blocks = g_new (Block, N_BLOCKS),
                             .empty = g_async_queue_new (),
                             .filled = g_async_queue_new (),
                             .lent_end = range.start };
  for (guint i = 0; i < N_BLOCKS; i++)
    g_async_queue_push (self->empty, &self->blocks[i]);
  self->thread = g_thread_try_new ("capsym-copy", copy, self, NULL);
  self->has_ended_lending = self->thread == NULL;
  return self;
}

void
capsym_head_start_stop_lending (CapsymHeadStart *self)
{
  if (!self->has_ended_lending)
    g_async_queue_push_front (self->empty, self);
  self->has_ended_lending = TRUE;
}

guint64
capsym_head_start_finish (CapsymHeadStart *self)
{
  g_atomic_int_set (&self->is_stopped, TRUE);
  capsym_head_start_stop_lending (self);
  if (self->thread != NULL)
    g_thread_join (self->thread);

  const guint64 end = self->uncopied.start;

  g_async_queue_unref (self->empty);
  g_async_queue_unref (self->filled);
  g_free (self->blocks);
  g_free (self);
  return end;
}

static void
take_next_block (CapsymHeadStart *self, gsize n_kept)
{
  gpointer popped = g_async_queue_pop (self->filled);
  Block *next = popped;

  self->has_ended_lending = popped == self;
  if (self->has_ended_lending)
    return;
  if (self->lent != NULL)
    {
      memcpy (next->room + sizeof next->room - n_kept, (guint8 *)(self->lent + 1) - n_kept, n_kept);
      g_async_queue_push (self->empty, self->lent);
    }
  self->lent = next;
  self->lent_end += STEP;
}

guint8 *
capsym_head_start_borrow (CapsymHeadStart *self, guint64 offset, gsize *size)
{
  if (!self->has_ended_lending && self->lent_end - offset < CAPSYM_MAX_FRAME_SIZE)
    take_next_block (self, self->lent_end - offset);
  *size = self->lent_end - offset;
  return self->has_ended_lending ? NULL : (guint8 *)(self->lent + 1) - *size;
}
