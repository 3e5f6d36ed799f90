/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "capture/capsym-head-start-private.h"

#include "base/capsym-io-private.h"
#include "capture/capsym-frame-reader-private.h"

/* The borrower takes a block in two windows. With this much to spare it reaches the block's last
 * frame, and little has to be moved to the next block. */
#define STEP (2 * CAPSYM_FRAME_WINDOW_SIZE - 8192)
#define N_BLOCKS 4

typedef struct
{
  guint64 n_steps_read;               /* the number of the step that it holds, plus one */
  guint8 room[CAPSYM_MAX_FRAME_SIZE]; /* for what was left of the block before */
  guint8 bytes[STEP];
} Block;

/* Each step is read, written, lent and returned. It is written first because decoding may change
 * it. Whichever thread would otherwise wait reads the next. */
struct _CapsymHeadStart
{
  int from_fd;
  int to_fd;
  guint64 start;
  GThread *thread;
  Block *blocks;

  GMutex mutex; /* guards all that follows */
  GCond changed;
  guint64 n_steps; /* less, once one has failed or the copy is stopped */
  guint64 n_begun;
  guint64 n_written;

  /* Only the borrower changes these, so it can read them without the mutex. */
  guint64 n_lent; /* it still has the last of them */
  gboolean is_lending;
};

static Block *
get_block (const CapsymHeadStart *self, guint64 step)
{
  return &self->blocks[step % N_BLOCKS];
}

static guint64
get_offset (const CapsymHeadStart *self, guint64 step)
{
  return self->start + step * STEP;
}

/* These two are called with the mutex, and release it while they work. */
static void
read_or_wait (CapsymHeadStart *self)
{
  const guint64 n_returned = self->n_lent - (self->n_lent > 0);

  if (self->n_begun >= MIN (self->n_steps, n_returned + N_BLOCKS))
    {
      g_cond_wait (&self->changed, &self->mutex);
      return;
    }

  const guint64 step = self->n_begun++;
  Block *block = get_block (self, step);

  g_mutex_unlock (&self->mutex);
  const gssize got = capsym_read_at (self->from_fd, block->bytes, STEP, get_offset (self, step));
  g_mutex_lock (&self->mutex);

  if (got == STEP)
    block->n_steps_read = step + 1;
  else
    self->n_steps = MIN (self->n_steps, step);
  g_cond_broadcast (&self->changed);
}

/* Without @block, it copies from the file. */
static void
write_next (CapsymHeadStart *self, const Block *block)
{
  const guint64 offset = get_offset (self, self->n_written);

  g_mutex_unlock (&self->mutex);
  const gboolean is_written
      = block != NULL ? capsym_write_at (self->to_fd, block->bytes, STEP, offset)
                      : capsym_copy_range (self->from_fd, offset, self->to_fd, offset, STEP);
  g_mutex_lock (&self->mutex);

  if (is_written)
    self->n_written++;
  else
    self->n_steps = self->n_written;
  g_cond_broadcast (&self->changed);
}

static gpointer
copy (gpointer data)
{
  CapsymHeadStart *self = data;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  while (self->n_written < self->n_steps)
    {
      const Block *block = get_block (self, self->n_written);

      if (block->n_steps_read == self->n_written + 1)
        write_next (self, block);
      else if (self->is_lending)
        read_or_wait (self);
      else
        write_next (self, NULL);
    }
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
                             range.start,
                             .blocks = g_new0 (Block, N_BLOCKS),
                             .n_steps = (range.end - range.start) / STEP,
                             .is_lending = TRUE };
  g_mutex_init (&self->mutex);
  g_cond_init (&self->changed);
  self->thread = g_thread_try_new ("capsym-copy", copy, self, NULL);
  if (self->thread == NULL)
    self->is_lending = FALSE;
  return self;
}

void
capsym_head_start_stop_lending (CapsymHeadStart *self)
{
  if (!self->is_lending)
    return;

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  self->is_lending = FALSE;
  g_cond_broadcast (&self->changed);
}

guint64
capsym_head_start_finish (CapsymHeadStart *self)
{
  g_mutex_lock (&self->mutex);
  self->n_steps = 0;
  g_cond_broadcast (&self->changed);
  g_mutex_unlock (&self->mutex);
  if (self->thread != NULL)
    g_thread_join (self->thread);

  const guint64 end = get_offset (self, self->n_written);

  g_mutex_clear (&self->mutex);
  g_cond_clear (&self->changed);
  g_free (self->blocks);
  g_free (self);
  return end;
}

static void
lend_next_block (CapsymHeadStart *self, gsize n_kept)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  while (self->n_written == self->n_lent && self->n_lent < self->n_steps)
    read_or_wait (self);
  self->is_lending = self->n_written > self->n_lent;
  if (!self->is_lending)
    return;

  Block *next = get_block (self, self->n_lent);

  if (n_kept > 0)
    memcpy (next->room + sizeof next->room - n_kept,
            get_block (self, self->n_lent - 1)->bytes + STEP - n_kept, n_kept);
  self->n_lent++;
  g_cond_broadcast (&self->changed);
}

guint8 *
capsym_head_start_borrow (CapsymHeadStart *self, guint64 offset, gsize *size)
{
  if (self->is_lending && get_offset (self, self->n_lent) - offset < CAPSYM_MAX_FRAME_SIZE)
    lend_next_block (self, get_offset (self, self->n_lent) - offset);
  *size = get_offset (self, self->n_lent) - offset;
  return self->is_lending ? (guint8 *)(get_block (self, self->n_lent - 1) + 1) - *size : NULL;
}
