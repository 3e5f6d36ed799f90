/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "files/capsym-file-message-private.h"

#include <fcntl.h>

/* The path, the descriptor, where the file lies in it, whether it is a part,
 * its bytes if it has no descriptor, and its sections that are already unpacked. */
#define FILE_TYPE "(ayhttbaya(tay))"

static GVariant *
wrap_bytes (GBytes *bytes)
{
  return bytes != NULL ? g_variant_new_from_bytes (G_VARIANT_TYPE_BYTESTRING, bytes, TRUE)
                       : g_variant_new_array (G_VARIANT_TYPE_BYTE, NULL, 0);
}

/* The file of a recording's copies is open for writing too. */
static int
dup_for_reading (int fd)
{
  if ((fcntl (fd, F_GETFL) & O_ACCMODE) == O_RDONLY)
    return fcntl (fd, F_DUPFD_CLOEXEC, 0);

  g_autofree char *path = g_strdup_printf ("/proc/self/fd/%d", fd);

  return open (path, O_RDONLY | O_CLOEXEC);
}

static void
add_unpacked (gpointer offset, gpointer bytes, gpointer builder)
{
  g_variant_builder_add (builder, "(t@ay)", (guint64)GPOINTER_TO_SIZE (offset), wrap_bytes (bytes));
}

GVariant *
capsym_message_add_file (CapsymMessage *message, const CapsymFile *file)
{
  if (file == NULL)
    return g_variant_new_maybe (G_VARIANT_TYPE (FILE_TYPE), NULL);

  GHashTable *unpacked = g_atomic_pointer_get ((GHashTable **)&file->unpacked);
  GVariantBuilder sections = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("a(tay)"));
  const gint32 handle
      = file->bytes == NULL ? capsym_message_add_fd (message, dup_for_reading (file->fd)) : -1;

  if (unpacked != NULL)
    g_hash_table_foreach (unpacked, add_unpacked, &sections);
  return g_variant_new_maybe (NULL, g_variant_new ("(^ayhttb@ay@a(tay))", file->path, handle,
                                                   file->base, file->size, file->whole != NULL,
                                                   wrap_bytes (file->bytes),
                                                   g_variant_builder_end (&sections)));
}

void
capsym_call_allow_for (CapsymCall *call, const CapsymFile *file)
{
  const guint64 seconds = file != NULL ? file->size / CAPSYM_WORKER_BYTES_PER_SECOND : 0;

  call->limit_ns = MIN (
      call->limit_ns + (gint64)MIN (seconds, CAPSYM_MAX_WORKER_SECONDS) * CAPSYM_NS_PER_SECOND,
      CAPSYM_MAX_WORKER_SECONDS * CAPSYM_NS_PER_SECOND);
}

GVariant *
capsym_call_add_elf (CapsymCall *call, const CapsymElf *elf)
{
  const CapsymFile *file = elf != NULL ? elf->file : NULL;

  capsym_call_allow_for (call, file);
  return capsym_message_add_file (&call->request, file);
}

static GHashTable *
read_unpacked (GVariantIter *sections)
{
  GHashTable *unpacked = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify)g_bytes_unref);
  GVariant *bytes;
  guint64 offset;

  while (g_variant_iter_loop (sections, "(t@ay)", &offset, &bytes))
    g_hash_table_insert (unpacked, GSIZE_TO_POINTER (offset), g_variant_get_data_as_bytes (bytes));
  return unpacked;
}

gboolean
capsym_message_has_file (const CapsymMessage *message, gsize index)
{
  g_autoptr (GVariant) maybe = g_variant_get_child_value (message->value, index);

  return g_variant_n_children (maybe) > 0;
}

CapsymFile *
capsym_message_steal_file (CapsymMessage *message, gsize index)
{
  g_autoptr (GVariant) maybe = g_variant_get_child_value (message->value, index);
  g_autoptr (GVariant) value = g_variant_get_maybe (maybe), contents = NULL;
  g_autoptr (GVariantIter) sections = NULL;
  gboolean is_part;
  const char *path;
  gint32 handle;
  guint64 base, size;

  if (value == NULL)
    return NULL;
  g_variant_get (value, "(^&ayhttb@aya(tay))", &path, &handle, &base, &size, &is_part, &contents,
                 &sections);

  const int fd = capsym_message_steal_fd (message, handle);
  g_autoptr (GBytes) bytes = g_variant_get_data_as_bytes (contents);
  g_autoptr (CapsymFile) whole
      = fd >= 0 ? capsym_file_new_take_fd (fd, path) : capsym_file_new_for_bytes (bytes, path);

  CapsymFile *file = fd >= 0 && is_part ? capsym_file_new_part (whole, base, size, path)
                                        : g_steal_pointer (&whole);

  file->unpacked = read_unpacked (sections);
  return file;
}

CapsymElf *
capsym_message_steal_elf (CapsymMessage *message, gsize index)
{
  g_autoptr (CapsymFile) file = capsym_message_steal_file (message, index);

  return file != NULL ? capsym_elf_open (file, NULL) : NULL;
}
