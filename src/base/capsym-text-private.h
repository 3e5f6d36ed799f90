/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Reading line-based inputs as people save them, and making untrusted text harmless. */
#pragma once

#include "base/capsym-private.h"

/* How much of a line a message shows. */
#define CAPSYM_QUOTED_LINE_LENGTH 80

/* A stretch of text that is not NUL-terminated. */
typedef struct
{
  const char *at;
  gsize length;
} CapsymText;

/* All of @bytes, less a UTF-8 byte order mark. */
CapsymText capsym_text_from_bytes (GBytes *bytes);

/* Takes the next line that is not blank, less the space around it. LF, CRLF and CR end a line. */
gboolean capsym_text_next_line (CapsymText *self, CapsymText *line);

/* Takes the next word and the space after it. The word is empty at the end. */
CapsymText capsym_text_next_word (CapsymText *self);

/* Takes the next word as a hexadecimal number, in either case, with or without `0x`. */
gboolean capsym_text_next_hex (CapsymText *self, guint64 *value);

static inline gboolean
capsym_text_equal (CapsymText text, const char *string)
{
  return strlen (string) == text.length && memcmp (text.at, string, text.length) == 0;
}

/* Returns valid UTF-8 in which control characters, bidirectional overrides and stray bytes are
 * spelled `\xNN`. Applying it twice changes nothing more. */
char *capsym_text_dup_printable (const char *text);

/* Whether capsym_text_dup_printable() would return @text as it is. */
gboolean capsym_text_is_printable (const char *text);

char *capsym_text_dup_hex (const guint8 *bytes, gsize size);

/* What follows the last slash. */
const char *capsym_path_get_name (const char *path);

static inline gboolean
capsym_path_is_c_library (const char *path)
{
  return g_str_has_prefix (capsym_path_get_name (path), "libc.so.");
}
