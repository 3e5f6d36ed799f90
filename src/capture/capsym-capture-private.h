/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What the first pass over a capture finds. Samples, marks and counters stay in the file; the
 * side-band frames, which say what the samples' addresses and ids mean, are kept in memory. */
#pragma once

#include "base/capsym-compression-private.h"
#include "capture/capsym-capture.h"
#include "capture/capsym-embedded-private.h"
#include "capture/capsym-event-table-private.h"
#include "capture/capsym-frame-reader-private.h"
#include "capture/capsym-origin-private.h"
#include "capture/capsym-sample-reader-private.h"
#include "capture/capsym-stack-private.h"

#include <sys/stat.h>

#define CAPSYM_SYMBOLS_FILE "__symbols__"
#define CAPSYM_INDEX_FILE "__symbols_detail__"

/* A thread that has samples. */
typedef struct
{
  gint32 pid;
  gint32 tid;
  gint64 first_time;
  gint64 last_time;
} CapsymSampledThread;

static inline gboolean
capsym_sampled_threads_equal (gconstpointer a, gconstpointer b)
{
  const CapsymSampledThread *left = a, *right = b;
  return left->pid == right->pid && left->tid == right->tid;
}

struct _CapsymCapture
{
  GObject parent_instance;

  int fd;       /* of the plain bytes */
  guint64 size; /* of those */
  char *path;
  int original_fd;    /* what `fd` was unpacked from, or -1 */
  struct stat status; /* of what was opened */
  CapsymCompression compression;
  CapsymFileHeader header; /* as in the file */
  gboolean swap;
  gint64 begin_time;
  gint64 end_time; /* the last frame's if the file was never finished */
  guint64 frames_end;
  guint64 n_frames[CAPSYM_N_FRAME_TYPES];
  guint64 n_lost;
  guint64 n_throttles;
  CapsymOrigin origin;
  CapsymEventTable event_table;

  GArray
      *side_band; /* CapsymFrame in file order: map, process, fork, exit, jitmap, overlay, note */
  GPtrArray *side_band_bytes;
  GHashTable *threads;   /* a set of CapsymSampledThread */
  GArray *block_offsets; /* guint64: frame boundaries, from the first frame to `frames_end` */
  GArray *symbol_ranges; /* CapsymRange of the file: the frames that bundling replaces */
  CapsymEmbedded *embedded;
  GPtrArray *marks; /* NULL until they are listed; set once, by any thread */
};

/* The file is cut into blocks of whole frames, so that several threads can read it. */
static inline guint
capsym_capture_get_n_blocks (const CapsymCapture *self)
{
  return self->block_offsets->len - 1;
}

void capsym_capture_read_block (const CapsymCapture *self, guint block, CapsymFrameReader *reader);
void capsym_capture_read_all (const CapsymCapture *self, CapsymFrameReader *reader);

/* After a reader has stopped: fails if that was short of its end. */
gboolean capsym_capture_check_reader (const CapsymCapture *self, const CapsymFrameReader *reader,
                                      GError **error);

typedef void (*CapsymFrameFunc) (const CapsymFrame *frame, gpointer user_data);

/* Calls @func for each frame, in file order. */
gboolean capsym_capture_foreach_frame (const CapsymCapture *self, CapsymFrameFunc func,
                                       gpointer user_data, GCancellable *cancellable,
                                       GError **error);

/* The part of a mark from @time on. */
CapsymMark *capsym_mark_dup_from (CapsymMark *self, gint64 time);

/* For sorting a GPtrArray of CapsymMark. */
int capsym_mark_compare_times (gconstpointer a, gconstpointer b);

gboolean capsym_capture_has_file (const CapsymCapture *self, const char *path);

/* NULL if nothing is damaged. */
char *capsym_capture_dup_damage_warning (CapsymCapture *self);

/* Is offered the stacks that indexing comes by, in file order, until it refuses a batch. A sample
 * has only its pid, time and addresses. The batch's last frame ends at @end_offset. */
typedef struct
{
  gboolean (*take) (const CapsymSample *samples, guint n_samples, guint64 end_offset,
                    gpointer user_data);
  gpointer user_data;
} CapsymStackSink;

/* capsym_capture_open() in two steps. The first reads only the header. @sink and @head_start may be
 * NULL. */
CapsymCapture *capsym_capture_begin_opening (const char *path, GCancellable *cancellable,
                                             GError **error);
gboolean capsym_capture_index_frames (CapsymCapture *self, const CapsymStackSink *sink,
                                      CapsymHeadStart *head_start, GCancellable *cancellable,
                                      GError **error);

/* Takes the second step for @capture, and continues it in the file @fd: its frames, less its
 * symbols, are copied there in the background while new frames go after them. */
CapsymWriter *capsym_writer_new_for_copy (int fd, const char *name, CapsymCapture *capture,
                                          const CapsymStackSink *sink, GCancellable *cancellable,
                                          GError **error);

/* Flushes @writer, and opens what it has written. */
CapsymCapture *capsym_writer_dup_capture (CapsymWriter *writer, GCancellable *cancellable,
                                          GError **error);
