/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The frames of a flight recording, in memory, so that a full disk cannot stop it. Sources write to
 * the log's writer as to a file, on any thread. One thread at a time calls the other functions. */
#pragma once

#include "record/capsym-session-private.h"

typedef struct _CapsymFrameLog CapsymFrameLog;

CapsymFrameLog *capsym_frame_log_new (void);
void capsym_frame_log_free (CapsymFrameLog *self);

CapsymWriter *capsym_frame_log_get_writer (const CapsymFrameLog *self);

/* The bytes of its samples, marks and counters. Any thread may call it. */
guint64 capsym_frame_log_get_size (CapsymFrameLog *self);

/* The earliest time from which on those take no more than @size; G_MININT64 if they all do. */
gint64 capsym_frame_log_find_start (CapsymFrameLog *self, guint64 size);

/* Drops the samples, marks and counters that ended before @time. */
void capsym_frame_log_forget_samples (CapsymFrameLog *self, gint64 time);

/* As capsym_side_band_log_forget(). */
void capsym_frame_log_forget_side_band (CapsymFrameLog *self, gint64 time, CapsymSession *session);

/* Writes what happened from @begin up to, but without, @end, and all that is needed to read it. A
 * sample with a duration is cut to that time. */
void capsym_frame_log_copy (CapsymFrameLog *self, gint64 begin, gint64 end, CapsymWriter *writer);

/* The same, but takes what it writes out of the log. What came too late for the call before is
 * written too. With a NULL @writer it is just dropped. */
void capsym_frame_log_move (CapsymFrameLog *self, gint64 begin, gint64 end, CapsymWriter *writer);
