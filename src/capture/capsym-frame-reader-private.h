/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Walks the frames in a stretch of a file.
 *
 * Frames are decoded in place in a small window that pread() refills. Unlike a mapping, that takes
 * the same memory for any capture, and a file cut short meanwhile is an error, not a SIGBUS. */
#pragma once

#include "capture/capsym-frame-private.h"
#include "capture/capsym-head-start-private.h"

/* Holds the largest frame, and stays in the processor's cache. */
#define CAPSYM_FRAME_WINDOW_SIZE ((gsize)128 * 1024)

typedef struct
{
  int fd;
  gboolean swap;
  guint64 offset; /* of the next frame */
  guint64 end;
  CapsymHeadStart *head_start; /* which may lend the windows, or NULL */
  guint8 *own_window;
  guint8 *window;
  gsize used;
  gsize filled;
  int errno_value;
} CapsymFrameReader;

void capsym_frame_reader_init (CapsymFrameReader *self, int fd, gboolean swap, guint64 begin,
                               guint64 end);
void capsym_frame_reader_clear (CapsymFrameReader *self);

/* The frame lasts until the next call. FALSE at the end, or short of it where no whole frame
 * starts at `offset`. */
gboolean capsym_frame_reader_next (CapsymFrameReader *self, CapsymFrame *frame);

/* Gives the next frame only if it is in the window already, so that those before it stay valid. */
gboolean capsym_frame_reader_next_in_window (CapsymFrameReader *self, CapsymFrame *frame);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CapsymFrameReader, capsym_frame_reader_clear)
