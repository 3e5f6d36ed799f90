/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "capture/capsym-frame-private.h"

static inline void
decode_addresses (CapsymFrame *frame, CapsymCursor *body)
{
  guint64 *addresses = (guint64 *)capsym_cursor_take_array (body, frame->stack.n_addresses, 8);

  frame->stack.addresses = addresses;
  if (body->swap && addresses != NULL)
    for (guint i = 0; i < frame->stack.n_addresses; i++)
      addresses[i] = GUINT64_SWAP_LE_BE (addresses[i]);
}

static void
decode_sample_tags (CapsymFrame *frame, CapsymCursor *body)
{
  body->swap = G_BYTE_ORDER == G_BIG_ENDIAN;
  while (body->left > 0)
    {
      const guint64 word = capsym_cursor_u64 (body), value = word >> 8;

      if ((guint8)word == CAPSYM_SAMPLE_TAG_WEIGHT)
        {
          frame->stack.has_weight = TRUE;
          frame->stack.weight = value;
        }
      else if ((guint8)word == CAPSYM_SAMPLE_TAG_EVENT && value < CAPSYM_MAX_EVENTS)
        frame->stack.event_id = value;
      else if ((guint8)word == CAPSYM_SAMPLE_TAG_DURATION)
        frame->stack.duration_ns = value;
      else if ((guint8)word == CAPSYM_SAMPLE_TAG_DATA)
        frame->stack.data_address = value;
      else if ((guint8)word == CAPSYM_SAMPLE_TAG_HIGH_DATA)
        frame->stack.data_address = value | ~CAPSYM_MAX_SAMPLE_WEIGHT;
    }
}

static inline void
decode_sample (CapsymFrame *frame, CapsymCursor *body)
{
  frame->stack.event_id = 0;
  frame->stack.has_weight = FALSE;
  frame->stack.duration_ns = frame->stack.data_address = 0;
  frame->stack.n_addresses = capsym_cursor_u16 (body);
  capsym_cursor_take (body, 2);
  frame->stack.tid = (gint32)capsym_cursor_u32 (body);
  decode_addresses (frame, body);
  if (body->left > 0)
    decode_sample_tags (frame, body);
}

/* @body is what follows a counter set without values. It is little-endian in every capture. */
static void
decode_extra_sample (CapsymFrame *frame, CapsymCursor *body)
{
  body->swap = G_BYTE_ORDER == G_BIG_ENDIAN;

  CapsymCursor head = *body;

  capsym_cursor_u16 (&head);
  if (capsym_cursor_u16 (&head) != CAPSYM_EXTRA_SAMPLE_MAGIC)
    return;
  decode_sample (frame, body);

  /* Without its event, the sample must not be counted for the first one. */
  frame->type = frame->stack.event_id != 0 ? CAPSYM_FRAME_EXTRA_SAMPLE : CAPSYM_FRAME_MALFORMED;
}

static void
decode_allocation (CapsymFrame *frame, CapsymCursor *body)
{
  capsym_cursor_u64 (body); /* the address that was allocated */

  const gint64 size = (gint64)capsym_cursor_u64 (body);

  frame->stack.event_id = 0;
  frame->stack.has_weight = TRUE;
  frame->stack.weight = MAX (size, 0);
  frame->stack.duration_ns = frame->stack.data_address = 0;
  frame->stack.tid = (gint32)capsym_cursor_u32 (body);
  frame->stack.n_addresses = capsym_cursor_u16 (body);
  capsym_cursor_take (body, 2);
  decode_addresses (frame, body);
}

static void
decode_map (CapsymFrame *frame, CapsymCursor *body)
{
  CapsymMap *map = &frame->map;

  *map = (CapsymMap){ .pid = frame->pid, .time = frame->time };
  map->start = capsym_cursor_u64 (body);
  map->end = capsym_cursor_u64 (body);
  map->file_offset = capsym_cursor_u64 (body);
  map->inode = capsym_cursor_u64 (body);
  map->path = capsym_cursor_string (body);

  /* Older writers leave stale bytes in the padding, so only hexadecimal counts as a build id. */
  CapsymCursor tail = *body;
  if (capsym_cursor_u8 (&tail) == '@')
    {
      const char *id = capsym_cursor_string (&tail);
      const gsize length = strspn (id, "0123456789abcdef");
      if (length >= 2 && length % 2 == 0 && id[length] == '\0')
        map->build_id = id;
    }
}

static void
decode_jitmap (CapsymFrame *frame, CapsymCursor *body)
{
  frame->jitmap.count = capsym_cursor_u32 (body);
  frame->jitmap.entries = *body;
  for (guint i = 0; i < frame->jitmap.count && !body->overrun; i++)
    {
      capsym_cursor_u64 (body);
      capsym_cursor_string (body);
    }
}

static void
decode_counters (CapsymFrame *frame, CapsymCursor *body, gsize item_size)
{
  frame->counters.count = capsym_cursor_u16 (body);
  capsym_cursor_take (body, 6);
  frame->counters.items = capsym_cursor_take_array (body, frame->counters.count, item_size);
}

static void
decode_chunk (CapsymFrame *frame, CapsymCursor *body)
{
  /* A C bit field, so its place in the byte follows the writer's byte order. */
  const gboolean little_endian = capsym_is_little_endian (body->swap);

  frame->chunk.is_last = (capsym_cursor_u8 (body) & (little_endian ? 0x01 : 0x80)) != 0;
  capsym_cursor_u8 (body);
  frame->chunk.size = capsym_cursor_u16 (body);
  frame->chunk.path = capsym_cursor_string_field (body, CAPSYM_CHUNK_PATH_SIZE);
  capsym_cursor_take (body, frame->chunk.size);
}

static void
decode_rare_body (CapsymFrame *frame, CapsymCursor *body)
{
  switch (frame->type)
    {
    case CAPSYM_FRAME_ALLOCATION:
      decode_allocation (frame, body);
      break;
    case CAPSYM_FRAME_MAP:
      decode_map (frame, body);
      break;
    case CAPSYM_FRAME_PROCESS:
      frame->command_line = capsym_cursor_string (body);
      break;
    case CAPSYM_FRAME_FORK:
      frame->child_pid = (gint32)capsym_cursor_u32 (body);
      break;
    case CAPSYM_FRAME_JITMAP:
      decode_jitmap (frame, body);
      break;
    case CAPSYM_FRAME_COUNTER_DEFINE:
      decode_counters (frame, body, CAPSYM_COUNTER_SIZE);
      break;
    case CAPSYM_FRAME_COUNTER_SET:
      decode_counters (frame, body, CAPSYM_COUNTER_GROUP_SIZE);
      if (frame->counters.count == 0 && !body->overrun)
        decode_extra_sample (frame, body);
      break;
    case CAPSYM_FRAME_MARK:
      frame->mark.duration_ns = (gint64)capsym_cursor_u64 (body);
      frame->mark.group = capsym_cursor_string_field (body, 24);
      frame->mark.name = capsym_cursor_string_field (body, 40);
      frame->mark.message = capsym_cursor_string (body);
      break;
    case CAPSYM_FRAME_METADATA:
      frame->metadata.id = capsym_cursor_string_field (body, CAPSYM_METADATA_ID_SIZE);
      frame->metadata.text = capsym_cursor_string (body);
      break;
    case CAPSYM_FRAME_LOG:
      frame->log.severity = capsym_cursor_u16 (body);
      capsym_cursor_take (body, 6);
      frame->log.domain = capsym_cursor_string_field (body, 32);
      frame->log.message = capsym_cursor_string (body);
      break;
    case CAPSYM_FRAME_FILE_CHUNK:
      decode_chunk (frame, body);
      break;
    case CAPSYM_FRAME_OVERLAY:
      frame->overlay.layer = capsym_cursor_u8 (body);
      capsym_cursor_take (body, 7);
      frame->overlay.host_path = capsym_cursor_string (body);
      frame->overlay.container_path = capsym_cursor_string (body);
      break;
    default:
      break;
    }
}

gboolean
capsym_frame_decode (CapsymFrame *frame, guint8 *bytes, gsize size, gboolean swap)
{
  if (size < CAPSYM_FRAME_HEADER_SIZE)
    return FALSE;

  CapsymCursor head = capsym_cursor (bytes, CAPSYM_FRAME_HEADER_SIZE, swap);
  frame->bytes = bytes;
  frame->length = capsym_cursor_u16 (&head);
  frame->cpu = (gint16)capsym_cursor_u16 (&head);
  frame->pid = (gint32)capsym_cursor_u32 (&head);
  frame->time = (gint64)capsym_cursor_u64 (&head);
  const guint8 type = capsym_cursor_u8 (&head);
  if (frame->length < CAPSYM_FRAME_HEADER_SIZE || frame->length % 8 != 0 || frame->length > size)
    return FALSE;

  CapsymCursor body = capsym_cursor (bytes + CAPSYM_FRAME_HEADER_SIZE,
                                     frame->length - CAPSYM_FRAME_HEADER_SIZE, swap);
  frame->type = type == 0 || type > CAPSYM_FRAME_UNKNOWN ? CAPSYM_FRAME_UNKNOWN : type;
  if (G_LIKELY (type == CAPSYM_FRAME_SAMPLE || type == CAPSYM_FRAME_TRACE))
    decode_sample (frame, &body);
  else
    decode_rare_body (frame, &body);
  if (body.overrun)
    frame->type = CAPSYM_FRAME_MALFORMED;
  return TRUE;
}
