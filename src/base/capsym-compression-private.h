/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The ways in which a whole file may be compressed. */
#pragma once

#include "base/capsym-private.h"

typedef enum
{
  CAPSYM_COMPRESSION_NONE,
  CAPSYM_COMPRESSION_GZIP,
  CAPSYM_COMPRESSION_ZSTD,
} CapsymCompression;

#define CAPSYM_COMPRESSION_MAGIC_SIZE 4

/* By the ending `.gz` or `.zst`. */
CapsymCompression capsym_compression_of_name (const char *path);

/* By a file's first bytes. */
CapsymCompression capsym_compression_of_content (const guint8 *head, gsize size);

/* The program that unpacks it, such as "gzip". */
const char *capsym_compression_get_program (CapsymCompression compression);

/* Fails with G_IO_ERROR_NOT_SUPPORTED and a clause if this build lacks @compression. */
gboolean capsym_compression_check (CapsymCompression compression, GError **error);

/* For a compression that passed the check. NULL for CAPSYM_COMPRESSION_NONE. */
GConverter *capsym_compressor_new (CapsymCompression compression);
GConverter *capsym_decompressor_new (CapsymCompression compression);
