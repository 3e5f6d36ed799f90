/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "capture/capsym-frame-private.h"
#include "capture/capsym-stack-private.h"
#include "capture/capsym-writer.h"

/* The header of a new capture in this machine's byte order. @wall_ns is the wall time at
 * @begin_time. */
CapsymFileHeader capsym_file_header_new (gint64 begin_time, gint64 wall_ns);

/* Starts a capture with @header, in that header's byte order. */
CapsymWriter *capsym_writer_new_with_header (int fd, const char *name,
                                             const CapsymFileHeader *header, GError **error);

/* Gets whole frames, in this machine's byte order, with the writer locked. */
typedef void (*CapsymFrameSink) (guint8 *frames, gsize size, gpointer user_data);

/* A writer without a file, which cannot fail. Once its sink is closed, frames are dropped. */
CapsymWriter *capsym_writer_new_for_sink (CapsymFrameSink sink, gpointer user_data);
void capsym_writer_close_sink (CapsymWriter *self);

/* For a new writer, whose file is like @from_fd up to the first CapsymRange of @ranges: copies
 * those there, on a thread of its own. New frames go after them, and no longer move the capture's
 * end from @end_time. */
gboolean capsym_writer_copy_in_background (CapsymWriter *self, int from_fd, GArray *ranges,
                                           gint64 end_time, GError **error);

int capsym_writer_get_fd (const CapsymWriter *self);
const char *capsym_writer_get_path (const CapsymWriter *self);

/* These hand out numbers that are unique in the capture. No counter id is left when it is 0. */
guint32 capsym_writer_take_counter_id (CapsymWriter *self);
guint64 capsym_writer_take_jitmap_address (CapsymWriter *self);

/* Returns the next event id, or CAPSYM_MAX_EVENTS if none is left. @period is the weight that its
 * samples need not store. */
guint capsym_writer_take_event_id (CapsymWriter *self, guint64 period);

/* The period given above, or 0. */
guint64 capsym_writer_get_event_period (CapsymWriter *self, guint event_id);

/* As capsym_writer_add_event(), for samples of which it is not known what they weigh. Write them
 * with a weight of 1. */
guint capsym_writer_add_unweighted_event (CapsymWriter *self, const char *name, guint64 frequency);

typedef struct
{
  gint64 time;
  gint32 cpu;
  gint32 pid;
  gint32 tid;
  const guint64 *addresses;
  guint n_addresses;
  CapsymStackEnd stack_end;
  guint event_id;
  gboolean has_weight; /* if not, the sample weighs its event's period */
  guint64 weight;
  guint64 duration_ns;  /* from its time on, or 0 for an instant */
  guint64 data_address; /* or 0 */
} CapsymNewSample;

/* The one place where samples become frames. */
void capsym_writer_write_sample (CapsymWriter *self, const CapsymNewSample *sample);

/* For a recording that went on after its last frame. */
void capsym_writer_extend_to (CapsymWriter *self, gint64 end_time);

/* From now on, frames do not move the capture's end. */
void capsym_writer_fix_end_time (CapsymWriter *self, gint64 end_time);

/* Adds a whole frame of the writer's byte order as it is. */
void capsym_writer_copy_frame (CapsymWriter *self, const guint8 *frame, gsize length);

gint64 capsym_writer_get_end_time (CapsymWriter *self);
gint64 capsym_writer_get_begin_time (CapsymWriter *self);
gboolean capsym_writer_is_swapped (const CapsymWriter *self);
guint64 capsym_writer_get_size (CapsymWriter *self);
guint64 capsym_writer_get_n_samples (CapsymWriter *self);

/* A frame being written: begin locks the writer and returns room for a zeroed body of
 * @body_size bytes; end unlocks it. Calls may nest, which keeps several frames together. */
guint8 *capsym_writer_begin_frame (CapsymWriter *self, CapsymFrameType type, gint64 time,
                                   gint32 cpu, gint32 pid, gsize body_size);
void capsym_writer_end_frame (CapsymWriter *self);

/* Write a number in the capture's byte order, and return the place after it. */
guint8 *capsym_writer_put_u16 (const CapsymWriter *self, guint8 *at, guint16 value);
guint8 *capsym_writer_put_u32 (const CapsymWriter *self, guint8 *at, guint32 value);
guint8 *capsym_writer_put_u64 (const CapsymWriter *self, guint8 *at, guint64 value);

/* Fills a zeroed field of @size bytes, cutting @text so that a NUL follows it. */
guint8 *capsym_writer_put_string (guint8 *at, const char *text, gsize size);

/* Says how much of an event the kernel counted, sampled or not. With @is_user_only, it was counted
 * in the kernel too, but sampled only in user space. */
void capsym_writer_add_event_count (CapsymWriter *self, guint event_id, guint64 count,
                                    gboolean is_user_only);
