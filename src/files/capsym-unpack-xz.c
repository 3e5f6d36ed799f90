/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "files/capsym-unpack-private.h"

#if HAVE_XZ
#include <lzma.h>
#endif

/* xz's highest preset needs 65 MiB. */
#define XZ_MEMORY (128 * CAPSYM_MIB)

GBytes *
capsym_unpack_xz (GBytes *stored, GError **error)
{
#if HAVE_XZ
  /* The buffer is as large as the limit, since pages that are never written cost nothing. */
  const gsize limit = capsym_get_unpacked_size_limit (g_bytes_get_size (stored));
  g_autofree guint8 *buffer = g_try_malloc (limit);
  uint64_t memory = XZ_MEMORY;
  size_t used = 0, made = 0;
  const lzma_ret result
      = buffer == NULL
            ? LZMA_MEM_ERROR
            : lzma_stream_buffer_decode (&memory, 0, NULL, g_bytes_get_data (stored, NULL), &used,
                                         g_bytes_get_size (stored), buffer, &made, limit);

  if (result == LZMA_OK)
    return g_bytes_new_take (g_realloc (g_steal_pointer (&buffer), made), made);
  g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                       result == LZMA_BUF_ERROR || result == LZMA_MEMLIMIT_ERROR
                               || result == LZMA_MEM_ERROR
                           ? N_ ("it would unpack to more than the limit")
                           : N_ ("its compressed data is damaged"));
#else
  g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                       N_ ("this build of capsym cannot unpack its kind of compression"));
#endif
  return NULL;
}
