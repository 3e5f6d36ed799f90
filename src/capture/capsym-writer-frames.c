/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The body of each kind of frame that a writer adds. */
#include "capture/capsym-writer-private.h"

#define MAX_BODY_SIZE ((gsize)CAPSYM_MAX_FRAME_SIZE - CAPSYM_FRAME_HEADER_SIZE)
#define MAX_BUILD_ID_LENGTH 256

/* Sysprof 3's reader needs a frame to fit well inside its buffer. */
#define CHUNK_SIZE ((gsize)32 * 1024 - CAPSYM_CHUNK_HEADER_SIZE)

/* The room for @text and its NUL in a frame whose other fields take @fixed_size bytes. */
static gsize
text_size (const char *text, gsize fixed_size)
{
  return strnlen (text, MAX_BODY_SIZE - fixed_size - 1) + 1;
}

guint64
capsym_writer_add_jitmap (CapsymWriter *self, gint64 time, const char *name)
{
  g_return_val_if_fail (CAPSYM_IS_WRITER (self) && name != NULL, 0);

  const guint64 address = capsym_writer_take_jitmap_address (self);
  const gsize size = MIN (text_size (name, 12), CAPSYM_MAX_NAME_LENGTH + 1);
  guint8 *at = capsym_writer_begin_frame (self, CAPSYM_FRAME_JITMAP, time, -1, -1, 12 + size);

  at = capsym_writer_put_u32 (self, at, 1);
  capsym_writer_put_string (capsym_writer_put_u64 (self, at, address), name, size);
  capsym_writer_end_frame (self);
  return address;
}

void
capsym_writer_add_map (CapsymWriter *self, const CapsymMap *map)
{
  g_return_if_fail (CAPSYM_IS_WRITER (self) && map != NULL && map->path != NULL);

  const gsize id_size
      = map->build_id != NULL ? strnlen (map->build_id, MAX_BUILD_ID_LENGTH) + 2 : 0;
  const gsize path_size = text_size (map->path, 32 + id_size);
  guint8 *at = capsym_writer_begin_frame (self, CAPSYM_FRAME_MAP, map->time, -1, map->pid,
                                          32 + path_size + id_size);
  at = capsym_writer_put_u64 (self, at, map->start);
  at = capsym_writer_put_u64 (self, at, map->end);
  at = capsym_writer_put_u64 (self, at, map->file_offset);
  at = capsym_writer_put_u64 (self, at, map->inode);
  at = capsym_writer_put_string (at, map->path, path_size);
  if (map->build_id != NULL)
    {
      *at = '@';
      capsym_writer_put_string (at + 1, map->build_id, id_size - 1);
    }
  capsym_writer_end_frame (self);
}

void
capsym_writer_add_process (CapsymWriter *self, gint64 time, gint32 pid, const char *command_line)
{
  g_return_if_fail (CAPSYM_IS_WRITER (self) && command_line != NULL);

  const gsize size = text_size (command_line, 0);
  capsym_writer_put_string (
      capsym_writer_begin_frame (self, CAPSYM_FRAME_PROCESS, time, -1, pid, size), command_line,
      size);
  capsym_writer_end_frame (self);
}

void
capsym_writer_add_fork (CapsymWriter *self, gint64 time, gint32 pid, gint32 child_pid)
{
  g_return_if_fail (CAPSYM_IS_WRITER (self));

  capsym_writer_put_u32 (
      self, capsym_writer_begin_frame (self, CAPSYM_FRAME_FORK, time, -1, pid, 4), child_pid);
  capsym_writer_end_frame (self);
}

void
capsym_writer_add_exit (CapsymWriter *self, gint64 time, gint32 pid)
{
  g_return_if_fail (CAPSYM_IS_WRITER (self));

  capsym_writer_begin_frame (self, CAPSYM_FRAME_EXIT, time, -1, pid, 0);
  capsym_writer_end_frame (self);
}

void
capsym_writer_add_mark (CapsymWriter *self, gint64 time, gint32 pid, gint64 duration_ns,
                        const char *group, const char *name, const char *message)
{
  g_return_if_fail (CAPSYM_IS_WRITER (self) && group != NULL && name != NULL && message != NULL);

  const gsize size = text_size (message, 72);
  guint8 *at = capsym_writer_begin_frame (self, CAPSYM_FRAME_MARK, time, -1, pid, 72 + size);
  at = capsym_writer_put_u64 (self, at, duration_ns);
  at = capsym_writer_put_string (at, group, 24);
  at = capsym_writer_put_string (at, name, 40);
  capsym_writer_put_string (at, message, size);
  capsym_writer_end_frame (self);
}

void
capsym_writer_add_metadata (CapsymWriter *self, gint64 time, gint32 pid, const char *id,
                            const char *text)
{
  g_return_if_fail (CAPSYM_IS_WRITER (self) && id != NULL && text != NULL);

  const gsize size = text_size (text, CAPSYM_METADATA_ID_SIZE);
  guint8 *at = capsym_writer_begin_frame (self, CAPSYM_FRAME_METADATA, time, -1, pid,
                                          CAPSYM_METADATA_ID_SIZE + size);
  capsym_writer_put_string (capsym_writer_put_string (at, id, CAPSYM_METADATA_ID_SIZE), text, size);
  capsym_writer_end_frame (self);
}

/* Looking for a file, Sysprof 3 skips the frame after each chunk of another: give it this one. */
static void
begin_spacer (CapsymWriter *self, gint64 time)
{
  capsym_writer_begin_frame (self, CAPSYM_FRAME_TIMESTAMP, time, CAPSYM_SPACER_CPU, -1, 0);
}

void
capsym_writer_copy_frame (CapsymWriter *self, const guint8 *frame, gsize length)
{
  const CapsymFrameType type = frame[CAPSYM_FRAME_TYPE_OFFSET];
  const gint64 time = capsym_writer_get_begin_time (self);

  if (type == CAPSYM_FRAME_FILE_CHUNK)
    {
      begin_spacer (self, time);
      capsym_writer_end_frame (self);
    }

  guint8 *body
      = capsym_writer_begin_frame (self, type, time, -1, -1, length - CAPSYM_FRAME_HEADER_SIZE);
  memcpy (body - CAPSYM_FRAME_HEADER_SIZE, frame, length);
  capsym_writer_end_frame (self);
}

void
capsym_writer_add_file (CapsymWriter *self, gint64 time, const char *path, GBytes *contents)
{
  g_return_if_fail (CAPSYM_IS_WRITER (self) && path != NULL && contents != NULL);
  g_return_if_fail (strlen (path) < CAPSYM_CHUNK_PATH_SIZE);

  const gboolean little_endian = capsym_is_little_endian (capsym_writer_is_swapped (self));
  gsize size, done = 0;
  const guint8 *data = g_bytes_get_data (contents, &size);

  begin_spacer (self, time);
  do
    {
      const gsize part = MIN (size - done, CHUNK_SIZE);
      guint8 *at = capsym_writer_begin_frame (self, CAPSYM_FRAME_FILE_CHUNK, time, -1, -1,
                                              4 + CAPSYM_CHUNK_PATH_SIZE + part);
      /* Sysprof 3 on a little-endian machine looks for that bit in its own place in any file. */
      if (done + part == size)
        *at = little_endian ? 0x01 : 0x81;
      at = capsym_writer_put_u16 (self, at + 2, part);
      at = capsym_writer_put_string (at, path, CAPSYM_CHUNK_PATH_SIZE);
      if (part > 0)
        memcpy (at, data + done, part);
      capsym_writer_end_frame (self);
      done += part;
    }
  while (done < size);
  capsym_writer_end_frame (self);
}
