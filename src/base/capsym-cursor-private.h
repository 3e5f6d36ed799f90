/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A checked reader of binary input. A read past the end yields zero and sets `overrun` for good,
 * so a parser checks once, after its last read. */
#pragma once

#include <glib.h>
#include <string.h>

typedef struct
{
  const guint8 *at;
  gsize left;
  gboolean swap;
  gboolean overrun;
} CapsymCursor;

static inline CapsymCursor
capsym_cursor (gconstpointer data, gsize size, gboolean swap)
{
  /* With a member left out, gcc builds it in memory, and each copy then stalls the processor. */
  return (CapsymCursor){ data, size, swap, FALSE };
}

/* Whether the input is little-endian, given whether this machine has to swap its bytes. */
static inline gboolean
capsym_is_little_endian (gboolean swap)
{
  return swap != (G_BYTE_ORDER == G_LITTLE_ENDIAN);
}

/* @bytes may be NULL. */
static inline CapsymCursor
capsym_cursor_for_bytes (GBytes *bytes, gboolean swap)
{
  gsize size = 0;
  gconstpointer data = bytes != NULL ? g_bytes_get_data (bytes, &size) : NULL;
  return capsym_cursor (data, size, swap);
}

/* Returns the next @size bytes, or NULL. */
static inline const guint8 *
capsym_cursor_take (CapsymCursor *self, guint64 size)
{
  if (G_UNLIKELY (self->overrun || size > self->left))
    {
      self->overrun = TRUE;
      self->left = 0;
      return NULL;
    }
  const guint8 *taken = self->at;
  if (size > 0)
    self->at += size;
  self->left -= size;
  return taken;
}

static inline const guint8 *
capsym_cursor_take_array (CapsymCursor *self, guint64 count, guint64 item_size)
{
  guint64 size;
  return capsym_cursor_take (self,
                             g_uint64_checked_mul (&size, count, item_size) ? size : G_MAXUINT64);
}

/* Takes @count items as a cursor of their own, which is empty if the input is too short. */
static inline CapsymCursor
capsym_cursor_take_part (CapsymCursor *self, guint64 count, guint64 item_size)
{
  const guint8 *part = capsym_cursor_take_array (self, count, item_size);
  return capsym_cursor (part, part != NULL ? count * item_size : 0, self->swap);
}

static inline guint8
capsym_cursor_u8 (CapsymCursor *self)
{
  const guint8 *bytes = capsym_cursor_take (self, 1);
  return bytes != NULL ? *bytes : 0;
}

#define CAPSYM_DEFINE_CURSOR_READ(bits)                                                            \
  static inline guint##bits capsym_cursor_u##bits (CapsymCursor *self)                             \
  {                                                                                                \
    guint##bits value = 0;                                                                         \
    const guint8 *bytes = capsym_cursor_take (self, sizeof value);                                 \
    if (bytes != NULL)                                                                             \
      memcpy (&value, bytes, sizeof value);                                                        \
    return self->swap ? __builtin_bswap##bits (value) : value;                                     \
  }

CAPSYM_DEFINE_CURSOR_READ (16)
CAPSYM_DEFINE_CURSOR_READ (32)
CAPSYM_DEFINE_CURSOR_READ (64)

/* LEB128, of at most ten bytes. A signed number is extended to 64 bits. */
static inline guint64
capsym_cursor_leb128 (CapsymCursor *self, gboolean is_signed)
{
  guint64 value = 0;

  for (guint shift = 0; shift < 64; shift += 7)
    {
      const guint8 byte = capsym_cursor_u8 (self);

      value |= (guint64)(byte & 0x7f) << shift;
      if (byte < 0x80)
        return is_signed && byte >= 0x40 && shift < 57 ? value | G_MAXUINT64 << (shift + 7) : value;
    }
  capsym_cursor_take (self, G_MAXUINT64);
  return 0;
}

/* Returns the string that ends at the next NUL, or "" if there is no NUL. */
static inline const char *
capsym_cursor_string (CapsymCursor *self)
{
  const guint8 *nul = self->left > 0 ? memchr (self->at, '\0', self->left) : NULL;
  const guint8 *text
      = capsym_cursor_take (self, nul != NULL ? (guint64)(nul - self->at) + 1 : G_MAXUINT64);
  return text != NULL ? (const char *)text : "";
}

/* Returns the string in a field of @size bytes, or "" if the field has no NUL. */
static inline const char *
capsym_cursor_string_field (CapsymCursor *self, gsize size)
{
  const guint8 *field = capsym_cursor_take (self, size);
  if (field != NULL && memchr (field, '\0', size) != NULL)
    return (const char *)field;
  self->overrun = TRUE;
  return "";
}
