/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "capture/capsym-embedded-private.h"

#include "base/capsym-huge-pages-private.h"
#include "base/capsym-io-private.h"

typedef struct
{
  guint64 offset;
  guint size;
} Chunk;

typedef struct
{
  GArray *chunks;
  guint64 size;
  gboolean is_whole;
} File;

struct _CapsymEmbedded
{
  GHashTable *files;
};

static void
free_file (gpointer data)
{
  File *file = data;
  g_array_unref (file->chunks);
  g_free (file);
}

CapsymEmbedded *
capsym_embedded_new (void)
{
  CapsymEmbedded *self = g_new0 (CapsymEmbedded, 1);
  self->files = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, free_file);
  return self;
}

void
capsym_embedded_free (CapsymEmbedded *self)
{
  g_hash_table_unref (self->files);
  g_free (self);
}

void
capsym_embedded_add_chunk (CapsymEmbedded *self, const CapsymFrame *frame)
{
  File *file = g_hash_table_lookup (self->files, frame->chunk.path);

  if (file == NULL)
    {
      file = g_new0 (File, 1);
      file->chunks = g_array_new (FALSE, FALSE, sizeof (Chunk));
      g_hash_table_insert (self->files, g_strdup (frame->chunk.path), file);
    }
  if (file->is_whole)
    return;

  const Chunk chunk = { frame->offset + CAPSYM_CHUNK_HEADER_SIZE, frame->chunk.size };
  g_array_append_val (file->chunks, chunk);
  file->size += chunk.size;
  file->is_whole = frame->chunk.is_last;
}

static const File *
find_whole (const CapsymEmbedded *self, const char *path, const char *suffix)
{
  g_autofree char *name = g_strconcat (path, suffix, NULL);
  const File *file = g_hash_table_lookup (self->files, name);
  return file != NULL && file->is_whole ? file : NULL;
}

gboolean
capsym_embedded_contains (const CapsymEmbedded *self, const char *path)
{
  return find_whole (self, path, "") != NULL || find_whole (self, path, ".gz") != NULL;
}

guint
capsym_embedded_count (const CapsymEmbedded *self, const char *prefix)
{
  GHashTableIter iter;
  gpointer path, file;
  guint count = 0;

  g_hash_table_iter_init (&iter, self->files);
  while (g_hash_table_iter_next (&iter, &path, &file))
    count += ((const File *)file)->is_whole && g_str_has_prefix (path, prefix);
  return count;
}

static GBytes *
join_chunks (const File *file, int fd, GError **error)
{
  if (file->size > CAPSYM_MAX_UNPACKED_SIZE)
    {
      capsym_set_too_large_error (error);
      return NULL;
    }

  g_autofree guint8 *data = capsym_huge_pages_prefault (g_malloc (file->size + 1), file->size);
  gsize filled = 0;
  for (guint i = 0; i < file->chunks->len; i++)
    {
      const Chunk *chunk = &g_array_index (file->chunks, Chunk, i);
      if (capsym_read_at (fd, data + filled, chunk->size, chunk->offset) != (gssize)chunk->size)
        {
          g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_PARTIAL_INPUT,
                               _ ("it changed while it was being read"));
          return NULL;
        }
      filled += chunk->size;
    }
  return g_bytes_new_take (g_steal_pointer (&data), filled);
}

GBytes *
capsym_embedded_read (const CapsymEmbedded *self, int fd, const char *path, GError **error)
{
  const File *plain = find_whole (self, path, "");
  const File *packed = find_whole (self, path, ".gz");
  GBytes *contents = NULL;

  if (plain != NULL)
    contents = join_chunks (plain, fd, error);
  else if (packed != NULL)
    {
      g_autoptr (GBytes) bytes = join_chunks (packed, fd, error);
      contents = bytes != NULL ? capsym_gunzip (bytes, error) : NULL;
    }
  else
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                         _ ("the capture has no such file"));

  if (contents == NULL)
    g_prefix_error (error, _ ("Cannot read the embedded file “%s”: "), path);
  return contents;
}
