/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The layout of `__symbols_detail__`, shared by its writer and its reader. */
#pragma once

#include "symbols/capsym-symbol-index-private.h"

/* A little-endian version and four zero bytes come before the GVariant. */
#define CAPSYM_INDEX_PREFIX_SIZE 8

/* Each row is a GVariant tuple of fixed size, without padding. Strings are offsets in `strings`;
 * a reference to a line is its index plus one, or 0. */

#define CAPSYM_STORED_FUNCTION_TYPE "(tttuu)"
#define CAPSYM_STORED_FUNCTION_IS_NAMED 1U

typedef struct
{
  guint64 offset;
  guint64 size;
  guint64 vaddr;
  guint32 name;
  guint32 flags;
} CapsymStoredFunction;

#define CAPSYM_STORED_LINE_TYPE "(uuuu)"

typedef struct
{
  guint32 inlined;
  guint32 file;
  guint32 line;
  guint32 caller;
} CapsymStoredLine;

#define CAPSYM_STORED_RANGE_TYPE "(ttuu)"

typedef struct
{
  guint64 gap;    /* from the `last` of the range before, which compresses better than an offset */
  guint64 extent; /* `last` less `start` */
  guint32 function;
  guint32 line;
} CapsymStoredRange;

#define CAPSYM_STORED_MAPPING_TYPE "(ttxxtiuuu)"

typedef struct
{
  CapsymSpan span;
  guint64 offset;
  gint32 pid;
  guint32 context;
  guint32 module;
  guint32 reserved;
} CapsymStoredMapping;

/* The strings of a module that are stored as they are, each as a byte string. */
typedef struct
{
  const char *key;
  glong offset;
} CapsymStoredText;

#define CAPSYM_STORED_TEXT(name)                                                                   \
  {                                                                                                \
    G_STRINGIFY (name), G_STRUCT_OFFSET (CapsymModule, name)                                       \
  }

static const CapsymStoredText capsym_stored_texts[] = {
  CAPSYM_STORED_TEXT (path),           CAPSYM_STORED_TEXT (build_id),
  CAPSYM_STORED_TEXT (architecture),   CAPSYM_STORED_TEXT (verified),
  CAPSYM_STORED_TEXT (names_from),     CAPSYM_STORED_TEXT (debug_file),
  CAPSYM_STORED_TEXT (problem_detail), CAPSYM_STORED_TEXT (lines_problem),
};

/* Between this machine's byte order and little-endian. */
static inline GVariant *
capsym_variant_dup_swapped_if_big_endian (GVariant *value)
{
  return G_BYTE_ORDER == G_BIG_ENDIAN ? g_variant_byteswap (value) : g_variant_ref (value);
}
