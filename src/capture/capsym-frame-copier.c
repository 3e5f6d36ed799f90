/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "capture/capsym-frame-copier-private.h"

#include "capture/capsym-counter-layout-private.h"
#include "capture/capsym-note-private.h"

struct _CapsymFrameCopier
{
  CapsymWriter *writer;
  CapsymFrameCopierOptions options;
  gboolean changes_order;
  GHashTable *jitmap_numbers;
  GHashTable *counter_ids;
  GArray *addresses; /* of the sample that is being copied */
  GHashTable *files; /* those whose last chunk is yet to come, by their old path */
};

typedef struct
{
  char *path;
  GByteArray *contents;
} File;

/* The sizes in bytes of the numbers with which each body starts, for swapping them. */
static const char *const number_sizes[CAPSYM_N_FRAME_TYPES] = {
  [CAPSYM_FRAME_TIMESTAMP] = "",      [CAPSYM_FRAME_SAMPLE] = "2",
  [CAPSYM_FRAME_MAP] = "8888",        [CAPSYM_FRAME_PROCESS] = "",
  [CAPSYM_FRAME_FORK] = "",           [CAPSYM_FRAME_EXIT] = "",
  [CAPSYM_FRAME_JITMAP] = "4",        [CAPSYM_FRAME_COUNTER_DEFINE] = "2",
  [CAPSYM_FRAME_COUNTER_SET] = "2",   [CAPSYM_FRAME_MARK] = "8",
  [CAPSYM_FRAME_METADATA] = "",       [CAPSYM_FRAME_LOG] = "2",
  [CAPSYM_FRAME_ALLOCATION] = "8842", [CAPSYM_FRAME_OVERLAY] = "111122",
  [CAPSYM_FRAME_TRACE] = "2",
};

static void
free_file (gpointer data)
{
  File *file = data;
  g_free (file->path);
  g_byte_array_unref (file->contents);
  g_free (file);
}

CapsymFrameCopier *
capsym_frame_copier_new (CapsymWriter *writer, const CapsymFrameCopierOptions *options)
{
  CapsymFrameCopier *self = g_new0 (CapsymFrameCopier, 1);

  self->writer = writer;
  self->options = *options;
  self->changes_order = options->swap != capsym_writer_is_swapped (writer);
  self->jitmap_numbers = g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, NULL);
  self->counter_ids = g_hash_table_new (NULL, NULL);
  self->addresses = g_array_new (FALSE, FALSE, sizeof (guint64));
  self->files = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, free_file);
  return self;
}

void
capsym_frame_copier_free (CapsymFrameCopier *self)
{
  g_hash_table_unref (self->jitmap_numbers);
  g_hash_table_unref (self->counter_ids);
  g_array_unref (self->addresses);
  g_hash_table_unref (self->files);
  g_free (self);
}

void
capsym_frame_copier_set_jitmap_address (CapsymFrameCopier *self, guint64 address,
                                        guint64 new_address)
{
  g_hash_table_insert (self->jitmap_numbers, g_memdup2 (&address, sizeof address),
                       GSIZE_TO_POINTER (new_address - CAPSYM_FIRST_JITMAP_ADDRESS));
}

/* Numbered at first sight, since a jitmap frame may come after the samples that use it. */
guint64
capsym_frame_copier_map_address (CapsymFrameCopier *self, guint64 address)
{
  if (G_LIKELY (!capsym_address_is_jitmap (address)))
    return address;

  gpointer number = g_hash_table_lookup (self->jitmap_numbers, &address);
  if (number == NULL)
    {
      number = GSIZE_TO_POINTER (capsym_writer_take_jitmap_address (self->writer)
                                 - CAPSYM_FIRST_JITMAP_ADDRESS);
      g_hash_table_insert (self->jitmap_numbers, g_memdup2 (&address, sizeof address), number);
    }
  return CAPSYM_FIRST_JITMAP_ADDRESS + GPOINTER_TO_SIZE (number);
}

static guint32
map_counter_id (CapsymFrameCopier *self, guint32 id)
{
  guint32 new_id
      = GPOINTER_TO_UINT (g_hash_table_lookup (self->counter_ids, GUINT_TO_POINTER (id)));

  if (new_id == 0 && id != 0)
    {
      new_id = capsym_writer_take_counter_id (self->writer);
      g_hash_table_insert (self->counter_ids, GUINT_TO_POINTER (id), GUINT_TO_POINTER (new_id));
    }
  return new_id;
}

static gint32
map_id (const CapsymFrameCopier *self, gint32 id)
{
  return self->options.renumber != NULL ? self->options.renumber (id, self->options.user_data) : id;
}

static void
reverse_numbers (guint8 *at, const char *sizes)
{
  for (; *sizes != '\0'; at += *sizes++ - '0')
    for (guint8 *low = at, *high = at + (*sizes - '0') - 1; low < high; low++, high--)
      {
        const guint8 byte = *low;
        *low = *high;
        *high = byte;
      }
}

static void
rewrite_stack (CapsymFrameCopier *self, const CapsymFrame *frame, guint8 *body)
{
  guint8 *at
      = body + ((const guint8 *)frame->stack.addresses - frame->bytes) - CAPSYM_FRAME_HEADER_SIZE;

  /* A trace's "entering" is a C bit field. */
  if (frame->type == CAPSYM_FRAME_TRACE && self->changes_order)
    body[2] = (guint8)(body[2] << 7 | body[2] >> 7);
  capsym_writer_put_u32 (self->writer, body + (frame->type == CAPSYM_FRAME_ALLOCATION ? 16 : 4),
                         map_id (self, frame->stack.tid));
  for (guint i = 0; i < frame->stack.n_addresses; i++)
    at = capsym_writer_put_u64 (self->writer, at,
                                capsym_frame_copier_map_address (self, frame->stack.addresses[i]));
}

static void
rewrite_jitmap (CapsymFrameCopier *self, const CapsymFrame *frame, guint8 *body)
{
  CapsymCursor entries = frame->jitmap.entries;
  guint8 *at = body + 4;

  for (guint i = 0; i < frame->jitmap.count; i++)
    {
      at = capsym_writer_put_u64 (
          self->writer, at, capsym_frame_copier_map_address (self, capsym_cursor_u64 (&entries)));
      at += strlen (capsym_cursor_string (&entries)) + 1;
    }
}

static void
rewrite_definition (CapsymFrameCopier *self, guint8 *item)
{
  guint8 *at = item + CAPSYM_COUNTER_ID_OFFSET, type;
  CapsymCursor old
      = capsym_cursor (at, CAPSYM_COUNTER_SIZE - CAPSYM_COUNTER_ID_OFFSET, self->options.swap);
  const guint32 id = map_counter_id (
      self, capsym_counter_unpack_id (capsym_cursor_u32 (&old), self->options.swap, &type));

  at = capsym_writer_put_u32 (
      self->writer, at, capsym_counter_pack_id (id, type, capsym_writer_is_swapped (self->writer)));
  capsym_writer_put_u64 (self->writer, at, capsym_cursor_u64 (&old));
}

static void
rewrite_values (CapsymFrameCopier *self, guint8 *at)
{
  CapsymCursor old = capsym_cursor (at, CAPSYM_COUNTER_GROUP_SIZE, self->options.swap);

  for (guint i = 0; i < CAPSYM_COUNTERS_IN_GROUP; i++)
    at = capsym_writer_put_u32 (self->writer, at, map_counter_id (self, capsym_cursor_u32 (&old)));
  for (guint i = 0; i < CAPSYM_COUNTERS_IN_GROUP; i++)
    at = capsym_writer_put_u64 (self->writer, at, capsym_cursor_u64 (&old));
}

static void
copy_frame (CapsymFrameCopier *self, const CapsymFrame *frame, gint64 time)
{
  const gsize size = frame->length - CAPSYM_FRAME_HEADER_SIZE;
  guint8 *body = capsym_writer_begin_frame (self->writer, frame->bytes[CAPSYM_FRAME_TYPE_OFFSET],
                                            time, frame->cpu, map_id (self, frame->pid), size);

  memcpy (body, frame->bytes + CAPSYM_FRAME_HEADER_SIZE, size);
  if (self->changes_order)
    reverse_numbers (body, number_sizes[frame->type]);
  if (capsym_frame_has_stack (frame))
    rewrite_stack (self, frame, body);
  else if (frame->type == CAPSYM_FRAME_FORK)
    capsym_writer_put_u32 (self->writer, body, map_id (self, frame->child_pid));
  else if (frame->type == CAPSYM_FRAME_JITMAP)
    rewrite_jitmap (self, frame, body);
  else if (frame->type == CAPSYM_FRAME_COUNTER_DEFINE)
    for (guint i = 0; i < frame->counters.count; i++)
      rewrite_definition (self, body + 8 + i * CAPSYM_COUNTER_SIZE);
  else if (frame->type == CAPSYM_FRAME_COUNTER_SET)
    for (guint i = 0; i < frame->counters.count; i++)
      rewrite_values (self, body + 8 + i * CAPSYM_COUNTER_GROUP_SIZE);
  capsym_writer_end_frame (self->writer);
}

static File *
start_file (CapsymFrameCopier *self, const char *path)
{
  if (g_str_has_prefix (path, "__symbols"))
    return NULL;

  g_autofree char *new_path = self->options.rename != NULL
                                  ? self->options.rename (path, self->options.user_data)
                                  : g_strdup (path);
  if (new_path == NULL || strlen (new_path) >= CAPSYM_CHUNK_PATH_SIZE)
    return NULL;

  File *file = g_new (File, 1);
  *file = (File){ g_steal_pointer (&new_path), g_byte_array_new () };
  g_hash_table_insert (self->files, g_strdup (path), file);
  return file;
}

/* A file is written all at once, which is how every reader finds it. */
static gboolean
copy_chunk (CapsymFrameCopier *self, const CapsymFrame *frame, gint64 time)
{
  File *file = g_hash_table_lookup (self->files, frame->chunk.path);
  if (file == NULL && (file = start_file (self, frame->chunk.path)) == NULL)
    return TRUE;
  if (file->contents->len > CAPSYM_MAX_UNPACKED_SIZE)
    return FALSE;

  g_byte_array_append (file->contents, frame->bytes + CAPSYM_CHUNK_HEADER_SIZE, frame->chunk.size);
  if (frame->chunk.is_last)
    {
      g_autoptr (GBytes) contents = g_bytes_new_static (file->contents->data, file->contents->len);
      capsym_writer_add_file (self->writer, time, file->path, contents);
      g_hash_table_remove (self->files, frame->chunk.path);
    }
  return TRUE;
}

static void
copy_thread_note (CapsymFrameCopier *self, const CapsymFrame *frame, gint64 time)
{
  g_autofree char *name = capsym_note_dup_string (frame, "name");
  const gint32 pid = map_id (self, frame->pid);
  const gint32 tid = map_id (self, (gint32)capsym_note_get_number (frame, "tid"));

  if (name != NULL)
    capsym_note_write_thread (self->writer, time, pid, tid, name);
  else
    capsym_note_write_new_thread (self->writer, time, pid, tid,
                                  map_id (self, (gint32)capsym_note_get_number (frame, "creator")));
}

void
capsym_frame_copier_add_sample (CapsymFrameCopier *self, const CapsymSample *sample, guint event_id)
{
  g_array_set_size (self->addresses, sample->n_addresses);
  for (guint i = 0; i < sample->n_addresses; i++)
    g_array_index (self->addresses, guint64, i)
        = capsym_frame_copier_map_address (self, sample->addresses[i]);

  const gint32 pid = map_id (self, sample->pid);

  capsym_writer_write_sample (
      self->writer, &(CapsymNewSample){
                        .time = capsym_time_add (sample->time, self->options.time_shift_ns),
                        .cpu = sample->cpu,
                        .pid = pid,
                        .tid = map_id (self, sample->tid),
                        .addresses = (const guint64 *)self->addresses->data,
                        .n_addresses = sample->n_addresses,
                        .stack_end = sample->stack_end,
                        .event_id = event_id,
                        .has_weight = TRUE,
                        .weight = sample->weight,
                        .duration_ns = sample->duration_ns,
                        .data_address = sample->data_address,
                    });
}

void
capsym_frame_copier_add_with_stack (CapsymFrameCopier *self, const CapsymFrame *frame,
                                    const CapsymSample *sample)
{
  const gboolean is_allocation = frame->type == CAPSYM_FRAME_ALLOCATION;
  const gsize head_size = (const guint8 *)frame->stack.addresses - frame->bytes;
  const guint n_addresses = MIN (sample->n_addresses, (CAPSYM_MAX_FRAME_SIZE - head_size) / 8);
  CapsymCursor old = capsym_cursor (frame->bytes + CAPSYM_FRAME_HEADER_SIZE,
                                    head_size - CAPSYM_FRAME_HEADER_SIZE, self->options.swap);
  guint8 *at = capsym_writer_begin_frame (
      self->writer, frame->type, capsym_time_add (frame->time, self->options.time_shift_ns),
      frame->cpu, map_id (self, frame->pid), old.left + (gsize)8 * n_addresses);

  if (is_allocation)
    {
      at = capsym_writer_put_u64 (self->writer, at, capsym_cursor_u64 (&old));
      at = capsym_writer_put_u64 (self->writer, at, capsym_cursor_u64 (&old));
      at = capsym_writer_put_u32 (self->writer, at, map_id (self, sample->tid));
      at = capsym_writer_put_u16 (self->writer, at, n_addresses) + 2;
    }
  else
    {
      /* A trace's "entering" is a C bit field. */
      capsym_cursor_u16 (&old);
      at = capsym_writer_put_u16 (self->writer, at, n_addresses);
      if (capsym_cursor_u8 (&old) & (capsym_is_little_endian (self->options.swap) ? 0x01 : 0x80))
        *at = capsym_is_little_endian (capsym_writer_is_swapped (self->writer)) ? 0x01 : 0x80;
      at = capsym_writer_put_u32 (self->writer, at + 2, map_id (self, sample->tid));
    }
  for (guint i = 0; i < n_addresses; i++)
    at = capsym_writer_put_u64 (self->writer, at,
                                capsym_frame_copier_map_address (self, sample->addresses[i]));
  capsym_writer_end_frame (self->writer);
}

gboolean
capsym_frame_copier_add (CapsymFrameCopier *self, const CapsymFrame *frame)
{
  const gint64 time = capsym_time_add (frame->time, self->options.time_shift_ns);
  const gboolean is_about_layout
      = frame->type == CAPSYM_FRAME_TIMESTAMP
        && (frame->cpu == CAPSYM_SPACER_CPU || frame->length > CAPSYM_FRAME_HEADER_SIZE);

  if (frame->type == CAPSYM_FRAME_FILE_CHUNK)
    return copy_chunk (self, frame, time);
  if (frame->type == CAPSYM_FRAME_MALFORMED || frame->type == CAPSYM_FRAME_EXTRA_SAMPLE
      || (self->changes_order && number_sizes[frame->type] == NULL))
    return FALSE;

  if (capsym_note_is (frame, CAPSYM_NOTE_THREAD))
    copy_thread_note (self, frame, time);
  else if (!is_about_layout && !capsym_note_is (frame, CAPSYM_NOTE_RECORDING)
           && !capsym_note_is (frame, CAPSYM_NOTE_EVENT)
           && !capsym_note_is (frame, CAPSYM_NOTE_COUNTED)
           && !capsym_note_is (frame, CAPSYM_NOTE_TRIMMED))
    copy_frame (self, frame, time);
  return TRUE;
}
