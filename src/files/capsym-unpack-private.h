/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Compressed sections, within bounds. Error messages are clauses of a sentence. */
#pragma once

#include "files/capsym-elf-private.h"

/* The most that @stored_size compressed bytes may unpack to. */
static inline guint64
capsym_get_unpacked_size_limit (guint64 stored_size)
{
  return CLAMP (stored_size * CAPSYM_MAX_SECTION_RATIO, CAPSYM_MIB, CAPSYM_MAX_UNPACKED_SIZE);
}

/* Where a section's stored bytes are, and its size once unpacked. */
typedef struct
{
  guint32 compression; /* an ELFCOMPRESS_ value, or 0 */
  guint64 file_offset;
  guint64 stored_size;
  guint64 size;
} CapsymPackedSection;

/* Refuses a section that is not all in the file, or would unpack to more than the limits allow. */
gboolean capsym_packed_section_init (CapsymPackedSection *self, const CapsymElf *elf,
                                     const CapsymSection *section, GError **error);

/* Fills @buffer with `size` bytes. Any thread may call it. */
gboolean capsym_packed_section_read (const CapsymPackedSection *self, const CapsymFile *file,
                                     guint8 *buffer, GError **error);

/* Checks and unpacks @section. NULL if it is NULL, unusable or larger than @max_size. */
GBytes *capsym_elf_read_unpacked (const CapsymElf *elf, const CapsymSection *section,
                                  guint64 max_size);

GBytes *capsym_unpack_xz (GBytes *stored, GError **error);

/* The debug sections that source lines need, the largest first. */
typedef enum
{
  CAPSYM_DEBUG_INFO,
  CAPSYM_DEBUG_LINE,
  CAPSYM_DEBUG_STR,
  CAPSYM_DEBUG_ABBREV,
  CAPSYM_DEBUG_RNGLISTS,
  CAPSYM_DEBUG_RANGES,
  CAPSYM_DEBUG_STR_OFFSETS,
  CAPSYM_DEBUG_LINE_STR,
  CAPSYM_DEBUG_ADDR,
  CAPSYM_DEBUG_ARANGES,
  CAPSYM_N_LINE_SECTIONS
} CapsymLineSection;

extern const char *const capsym_line_sections[CAPSYM_N_LINE_SECTIONS];

/* Unpacks those sections now, and caches them in @file. Other threads may read it meanwhile, but
 * only one may call this. */
void capsym_unpack_ahead (CapsymFile *file, GCancellable *cancellable);
