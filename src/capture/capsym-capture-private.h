/* What the one pass over a capture finds. Everything but the stacks is kept in memory. */
#pragma once

#include "capture/capsym-capture.h"
#include "capture/capsym-embedded-private.h"
#include "capture/capsym-frame-reader-private.h"
#include "capture/capsym-origin-private.h"
#include "capture/capsym-stack-private.h"

#include <sys/stat.h>

#define CAPSYM_SYMBOLS_FILE "__symbols__"
#define CAPSYM_INDEX_FILE "__symbols_detail__"

/* A thread that has stacks. */
typedef struct
{
  gint32 pid;
  gint32 tid;
  gint64 first_time;
  gint64 last_time;
} CapsymSampledThread;

struct _CapsymCapture
{
  GObject parent_instance;

  int fd;
  char *path;
  struct stat status;
  CapsymFileHeader header; /* as in the file */
  gboolean swap;
  gint64 begin_time;
  gint64 end_time; /* the last frame's if the file was never finished */
  guint64 frames_end;
  guint64 n_frames[CAPSYM_FRAME_UNKNOWN + 1];
  guint64 n_lost;
  CapsymOrigin origin;

  GArray
      *side_band; /* CapsymFrame in file order: map, process, fork, exit, jitmap, overlay, note */
  GPtrArray *side_band_bytes;
  GHashTable *threads;   /* a set of CapsymSampledThread */
  GArray *block_offsets; /* guint64: frame boundaries, from the first frame to `frames_end` */
  GArray *symbol_ranges; /* CapsymRange of the file: the frames that bundling replaces */
  CapsymEmbedded *embedded;
};

/* Blocks divide the frames among threads. */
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

gboolean capsym_capture_has_file (const CapsymCapture *self, const char *path);

/* NULL if nothing is damaged. */
char *capsym_capture_dup_damage_warning (CapsymCapture *self);
