/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The headers of an ELF file. They are read with the checked cursor, since that happens outside the
 * worker processes too, where libelf is not to see a file. */
#pragma once

#include "base/capsym-cursor-private.h"
#include "files/capsym-file-private.h"

#include <gelf.h>

typedef struct
{
  GElf_Shdr header;
  const char *name; /* "" if it has none */
} CapsymSection;

typedef struct
{
  GElf_Ehdr header;
  CapsymFile *file;
  GArray *program_headers; /* GElf_Phdr */
  GArray *segments;        /* those of them that are PT_LOAD */
  GArray *sections;        /* CapsymSection, by their numbers */
  GBytes *names;           /* of the sections */
} CapsymElf;

/* Error messages are clauses of a sentence, without the path. */
CapsymElf *capsym_elf_open (CapsymFile *file, GError **error);
void capsym_elf_free (CapsymElf *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymElf, capsym_elf_free)

/* In lower-case hexadecimal, or NULL if there is none. */
char *capsym_elf_dup_build_id (const CapsymElf *self);
char *capsym_file_dup_build_id (CapsymFile *file);

/* Allows for perf, which cuts ids to 20 bytes and used to pad shorter ones. */
gboolean capsym_build_id_matches (const char *recorded, const char *actual);

/* Converts by the program headers, preferring code where segments share bytes of the file. */
gboolean capsym_elf_offset_to_vaddr (const CapsymElf *self, guint64 file_offset, guint64 *vaddr);

/* The loaded segment that has @file_offset, or NULL. */
const GElf_Phdr *capsym_elf_find_segment_at (const CapsymElf *self, guint64 file_offset);

/* NULL if there is none with that number. */
const CapsymSection *capsym_elf_get_section (const CapsymElf *self, guint64 index);

/* These two pass over sections whose bytes are not in the file. */
const CapsymSection *capsym_elf_find_section (const CapsymElf *self, const char *name);
const CapsymSection *capsym_elf_find_section_of_type (const CapsymElf *self, GElf_Word type);

/* Finds `.debug_@name`, or the `.zdebug_@name` of older tools. */
const CapsymSection *capsym_elf_find_debug_section (const CapsymElf *self, const char *name);

/* @self may be NULL. */
static inline gboolean
capsym_elf_has_dwarf (const CapsymElf *self)
{
  return self != NULL && capsym_elf_find_debug_section (self, "info") != NULL;
}

gboolean capsym_elf_find_segment (const CapsymElf *self, GElf_Word type, GElf_Phdr *segment);

/* The address of `.text`, or 0. */
guint64 capsym_elf_get_text_vaddr (const CapsymElf *self);

/* What to add to the addresses of @self to get those of a file with `.text` at @text_vaddr, which
 * may be 0 for unknown. Prelinking moves a library, and not its debug file. */
guint64 capsym_elf_get_shift (const CapsymElf *self, guint64 text_vaddr);

/* Whether its section headers lie past its end. */
gboolean capsym_elf_is_cut_short (const CapsymElf *self);

/* FALSE for a debug file, whose program headers say nothing true about offsets. */
gboolean capsym_elf_has_code (const CapsymElf *self);

/* The bytes as stored. NULL if @section is NULL, or they are not all there, or are past
 * CAPSYM_MAX_UNPACKED_SIZE. */
GBytes *capsym_elf_read_section (const CapsymElf *self, const CapsymSection *section);

/* The bytes that are loaded at @vaddr: @size of them, or fewer where the segment ends. */
GBytes *capsym_elf_read_loaded (const CapsymElf *self, guint64 vaddr, guint64 size);

/* @ident is the start of an ELF file. */
static inline gboolean
capsym_elf_is_swapped (const guint8 ident[EI_NIDENT])
{
  return (ident[EI_DATA] == ELFDATA2LSB) != (G_BYTE_ORDER == G_LITTLE_ENDIAN);
}

/* Reads @bytes, which may be NULL, in the file's byte order. */
CapsymCursor capsym_elf_cursor (const CapsymElf *self, GBytes *bytes);

GElf_Sym capsym_elf_take_symbol (const CapsymElf *self, CapsymCursor *cursor);

/* The one with that number in @symbols, which may be NULL; all zero if there is none. */
GElf_Sym capsym_elf_get_symbol (const CapsymElf *self, GBytes *symbols, guint64 index);

/* The string at @offset of a string table, or NULL. @strings may be NULL. */
const char *capsym_elf_get_string (GBytes *strings, guint64 offset);

/* Sets each of @values to that of the defined symbol of @names, which end in NULL, or to 0. */
void capsym_elf_look_up_symbols (const CapsymElf *self, GElf_Word table_type,
                                 const char *const *names, guint64 *values);

static inline guint
capsym_elf_get_word_size (const CapsymElf *self)
{
  return self->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
}

static inline guint64
capsym_elf_take_word (const CapsymElf *self, CapsymCursor *cursor)
{
  return capsym_elf_get_word_size (self) == 8 ? capsym_cursor_u64 (cursor)
                                              : capsym_cursor_u32 (cursor);
}
