/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "base/capsym-compression-private.h"

#include "base/capsym-zstd-converter-private.h"

#define GZIP_DEFAULT_LEVEL (-1)

CapsymCompression
capsym_compression_of_name (const char *path)
{
  return g_str_has_suffix (path, ".gz")    ? CAPSYM_COMPRESSION_GZIP
         : g_str_has_suffix (path, ".zst") ? CAPSYM_COMPRESSION_ZSTD
                                           : CAPSYM_COMPRESSION_NONE;
}

CapsymCompression
capsym_compression_of_content (const guint8 *head, gsize size)
{
  if (size < CAPSYM_COMPRESSION_MAGIC_SIZE)
    return CAPSYM_COMPRESSION_NONE;
  if (memcmp (head, "\x1F\x8B\x08", 3) == 0)
    return CAPSYM_COMPRESSION_GZIP;

  /* pzstd starts with a skippable frame, which has one of sixteen magic numbers. */
  const gboolean is_skippable = (head[0] & 0xF0) == 0x50 && memcmp (head + 1, "*M\x18", 3) == 0;
  return is_skippable || memcmp (head, "\x28\xB5\x2F\xFD", 4) == 0 ? CAPSYM_COMPRESSION_ZSTD
                                                                   : CAPSYM_COMPRESSION_NONE;
}

const char *
capsym_compression_get_program (CapsymCompression compression)
{
  return compression == CAPSYM_COMPRESSION_GZIP ? "gzip" : "zstd";
}

gboolean
capsym_compression_check (CapsymCompression compression, GError **error)
{
  if (HAVE_ZSTD || compression != CAPSYM_COMPRESSION_ZSTD)
    return TRUE;
  g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                       _ ("this capsym was built without zstd; use gzip, or pipe it through zstd"));
  return FALSE;
}

GConverter *
capsym_compressor_new (CapsymCompression compression)
{
#if HAVE_ZSTD
  if (compression == CAPSYM_COMPRESSION_ZSTD)
    return capsym_zstd_compressor_new ();
#endif
  return compression == CAPSYM_COMPRESSION_GZIP ? G_CONVERTER (
             g_zlib_compressor_new (G_ZLIB_COMPRESSOR_FORMAT_GZIP, GZIP_DEFAULT_LEVEL))
                                                : NULL;
}

GConverter *
capsym_decompressor_new (CapsymCompression compression)
{
#if HAVE_ZSTD
  if (compression == CAPSYM_COMPRESSION_ZSTD)
    return capsym_zstd_decompressor_new ();
#endif
  return compression == CAPSYM_COMPRESSION_GZIP
             ? G_CONVERTER (g_zlib_decompressor_new (G_ZLIB_COMPRESSOR_FORMAT_GZIP))
             : NULL;
}
