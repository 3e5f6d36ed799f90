/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The layout of counter frames. */
#pragma once

#include "capture/capsym-frame-private.h"

/* Where a definition has its id and type, and then its first value. */
#define CAPSYM_COUNTER_ID_OFFSET 116
#define CAPSYM_COUNTER_NAME_SIZE 32
#define CAPSYM_COUNTER_TYPE_INTEGER 0
#define CAPSYM_COUNTER_TYPE_DOUBLE 1
#define CAPSYM_COUNTERS_IN_GROUP 8

/* Id and type are bit fields of one word, so their places in it follow the byte order. */
static inline guint32
capsym_counter_pack_id (guint32 id, guint8 type, gboolean swap)
{
  return capsym_is_little_endian (swap) ? id | (guint32)type << 24 : id << 8 | type;
}

static inline guint32
capsym_counter_unpack_id (guint32 word, gboolean swap, guint8 *type)
{
  const gboolean is_little_endian = capsym_is_little_endian (swap);

  *type = is_little_endian ? word >> 24 : word;
  return is_little_endian ? word & CAPSYM_MAX_COUNTER_ID : word >> 8;
}
