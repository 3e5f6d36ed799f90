/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "capture/capsym-frame-reader-private.h"

#include "base/capsym-io-private.h"

void
capsym_frame_reader_init (CapsymFrameReader *self, int fd, gboolean swap, guint64 begin,
                          guint64 end)
{
  *self = (CapsymFrameReader){ .fd = fd,
                               .swap = swap,
                               .offset = begin,
                               .end = end,
                               .own_window = g_malloc (CAPSYM_FRAME_WINDOW_SIZE) };
  self->window = self->own_window;
}

void
capsym_frame_reader_clear (CapsymFrameReader *self)
{
  g_clear_pointer (&self->own_window, g_free);
}

static gboolean
refill (CapsymFrameReader *self)
{
  const gsize wanted = MIN (CAPSYM_FRAME_WINDOW_SIZE, self->end - self->offset);
  gsize n_lent;
  guint8 *lent = self->head_start != NULL
                     ? capsym_head_start_borrow (self->head_start, self->offset, &n_lent)
                     : NULL;
  const gssize got = lent != NULL
                         ? (gssize)MIN (n_lent, wanted)
                         : capsym_read_at (self->fd, self->own_window, wanted, self->offset);

  if (got < 0)
    self->errno_value = errno;
  self->window = lent != NULL ? lent : self->own_window;
  self->used = 0;
  self->filled = MAX (got, 0);
  return got > 0;
}

static gboolean
decode (CapsymFrameReader *self, CapsymFrame *frame)
{
  return capsym_frame_decode (frame, self->window + self->used, self->filled - self->used,
                              self->swap);
}

gboolean
capsym_frame_reader_next_in_window (CapsymFrameReader *self, CapsymFrame *frame)
{
  if (!decode (self, frame))
    return FALSE;

  frame->offset = self->offset;
  self->offset += frame->length;
  self->used += frame->length;
  return TRUE;
}

gboolean
capsym_frame_reader_next (CapsymFrameReader *self, CapsymFrame *frame)
{
  return capsym_frame_reader_next_in_window (self, frame)
         || (refill (self) && capsym_frame_reader_next_in_window (self, frame));
}
