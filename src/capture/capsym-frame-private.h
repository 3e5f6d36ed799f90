/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The layout of a capture's header and frames. docs/formats.md describes it. */
#pragma once

#include "base/capsym-cursor-private.h"
#include "base/capsym-private.h"
#include "capture/capsym-map.h"
#include "capture/capsym-stack-end.h"

#define CAPSYM_MAGIC 0xFDCA975EU
#define CAPSYM_HEADER_SIZE 256
#define CAPSYM_FRAME_HEADER_SIZE 24
#define CAPSYM_FRAME_TYPE_OFFSET 16
#define CAPSYM_MAX_FRAME_SIZE 65528
#define CAPSYM_CHUNK_PATH_SIZE 256
#define CAPSYM_CHUNK_HEADER_SIZE (CAPSYM_FRAME_HEADER_SIZE + 4 + CAPSYM_CHUNK_PATH_SIZE)
#define CAPSYM_METADATA_ID_SIZE 40
#define CAPSYM_COUNTER_SIZE 128
#define CAPSYM_COUNTER_GROUP_SIZE 96

/* A counter's definition has 24 bits for its id. No counter has id 0. */
#define CAPSYM_MAX_COUNTER_ID 0xFFFFFF

/* What follows an empty counter set that holds an extra sample, after the count of addresses. */
#define CAPSYM_EXTRA_SAMPLE_MAGIC 0x5343

/* After a sample's addresses come little-endian words, each a tag in the low byte and a value. */
#define CAPSYM_SAMPLE_TAG_WEIGHT 0xC1
#define CAPSYM_SAMPLE_TAG_EVENT 0xC2
#define CAPSYM_SAMPLE_TAG_DURATION 0xC3
#define CAPSYM_SAMPLE_TAG_DATA 0xC4
#define CAPSYM_SAMPLE_TAG_HIGH_DATA 0xC5 /* an address whose top byte is 0xFF */
#define CAPSYM_MAX_SAMPLE_WEIGHT (G_MAXUINT64 >> 8)

/* The last four bytes of a sample's frame header are this magic and a CapsymStackEnd. They are
 * padding to Sysprof, which may leave stale bytes there. */
#define CAPSYM_STACK_END_OFFSET 20
#define CAPSYM_STACK_END_MAGIC "\xC3\xE5\x9D"
#define CAPSYM_STACK_END_MAGIC_SIZE 3
#define CAPSYM_N_STACK_ENDS (CAPSYM_STACK_END_CUT + 1)

/* Marks the timestamp frame that capsym puts before an embedded file as its own. */
#define CAPSYM_SPACER_CPU (-2)

typedef struct
{
  guint32 magic; /* little-endian in every file */
  guint8 version;
  guint8 flags; /* bit 0: little-endian */
  guint8 padding[2];
  char wall_time[64];
  gint64 begin_time;
  gint64 end_time;
  guint64 index_offset;
  guint8 reserved[160];
} CapsymFileHeader;

G_STATIC_ASSERT (sizeof (CapsymFileHeader) == CAPSYM_HEADER_SIZE);

static inline gboolean
capsym_file_header_is_swapped (const CapsymFileHeader *header)
{
  return (header->flags & 1) != (G_BYTE_ORDER == G_LITTLE_ENDIAN);
}

typedef enum
{
  CAPSYM_FRAME_MALFORMED = 0, /* its length is sound, but its body does not fit its type */
  CAPSYM_FRAME_TIMESTAMP = 1,
  CAPSYM_FRAME_SAMPLE = 2,
  CAPSYM_FRAME_MAP = 3,
  CAPSYM_FRAME_PROCESS = 4,
  CAPSYM_FRAME_FORK = 5,
  CAPSYM_FRAME_EXIT = 6,
  CAPSYM_FRAME_JITMAP = 7,
  CAPSYM_FRAME_COUNTER_DEFINE = 8,
  CAPSYM_FRAME_COUNTER_SET = 9,
  CAPSYM_FRAME_MARK = 10,
  CAPSYM_FRAME_METADATA = 11,
  CAPSYM_FRAME_LOG = 12,
  CAPSYM_FRAME_FILE_CHUNK = 13,
  CAPSYM_FRAME_ALLOCATION = 14,
  CAPSYM_FRAME_OVERLAY = 15,
  CAPSYM_FRAME_TRACE = 16,
  CAPSYM_FRAME_DBUS_MESSAGE = 17,
  CAPSYM_FRAME_UNKNOWN = 18, /* any other type */
  CAPSYM_FRAME_EXTRA_SAMPLE, /* of another event than the first; stored as an empty counter set */
  CAPSYM_N_FRAME_TYPES
} CapsymFrameType;

/* A checked frame in this machine's byte order. Its pointers lead into the bytes that it was
 * decoded from. */
typedef struct
{
  CapsymFrameType type;
  guint16 length;
  gint16 cpu;
  gint32 pid;
  gint64 time;
  guint64 offset;      /* in the file */
  const guint8 *bytes; /* the whole frame; only a stack's addresses may have been swapped */
  union
  {
    /* A sample, an extra sample, a trace or an allocation. */
    struct
    {
      gint32 tid;
      guint n_addresses;
      const guint64 *addresses;
      guint event_id;
      gboolean has_weight;
      guint64 weight; /* of an allocation, its size; a free has 0 */
      guint64 duration_ns;
      guint64 data_address; /* or 0 */
    } stack;
    CapsymMap map;
    const char *command_line;
    gint32 child_pid;
    /* Pairs of an address and a string, all checked. */
    struct
    {
      guint count;
      CapsymCursor entries;
    } jitmap;
    /* Definitions, or groups of eight ids and eight values. */
    struct
    {
      guint count;
      const guint8 *items;
    } counters;
    struct
    {
      gint64 duration_ns;
      const char *group;
      const char *name;
      const char *message;
    } mark;
    struct
    {
      const char *id;
      const char *text;
    } metadata;
    struct
    {
      guint severity;
      const char *domain;
      const char *message;
    } log;
    struct
    {
      gboolean is_last;
      guint size;
      const char *path;
    } chunk;
    struct
    {
      guint layer;
      const char *host_path;
      const char *container_path;
    } overlay;
  };
} CapsymFrame;

static inline gboolean
capsym_frame_has_stack (const CapsymFrame *frame)
{
  return frame->type == CAPSYM_FRAME_SAMPLE || frame->type == CAPSYM_FRAME_TRACE
         || frame->type == CAPSYM_FRAME_ALLOCATION || frame->type == CAPSYM_FRAME_EXTRA_SAMPLE;
}

/* For a frame that has a stack. */
static inline CapsymStackEnd
capsym_frame_get_stack_end (const CapsymFrame *frame)
{
  const guint8 *at = frame->bytes + CAPSYM_STACK_END_OFFSET;
  const guint8 end = at[CAPSYM_STACK_END_MAGIC_SIZE];

  return memcmp (at, CAPSYM_STACK_END_MAGIC, CAPSYM_STACK_END_MAGIC_SIZE) == 0
                 && end < CAPSYM_N_STACK_ENDS
             ? end
             : CAPSYM_STACK_END_UNKNOWN;
}

/* Decodes the frame at @bytes, which are 8-aligned. FALSE if no whole frame starts there. With
 * @swap, a stack's addresses are swapped where they lie. */
gboolean capsym_frame_decode (CapsymFrame *frame, guint8 *bytes, gsize size, gboolean swap);
