/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "files/capsym-unpack-private.h"

#include "base/capsym-huge-pages-private.h"

#if HAVE_LIBDEFLATE
#include <libdeflate.h>
#endif
#if HAVE_ZSTD
#include <zstd.h>
#endif

/* ELFCOMPRESS_ZSTD, which older headers lack. */
#define COMPRESSED_WITH_ZSTD 2

/* The most memory that is taken for a section before its data has shown that it needs it. */
#define MAX_TRUSTED_SIZE (64 * CAPSYM_MIB)

const char *const capsym_line_sections[CAPSYM_N_LINE_SECTIONS]
    = { "info",   "line",        "str",      "abbrev", "rnglists",
        "ranges", "str_offsets", "line_str", "addr",   "aranges" };

static gboolean
fail (GError **error, const char *clause)
{
  g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA, clause);
  return FALSE;
}

gboolean
capsym_packed_section_init (CapsymPackedSection *self, const CapsymElf *elf,
                            const CapsymSection *section, GError **error)
{
  const GElf_Shdr *header = &section->header;

  *self = (CapsymPackedSection){ 0, header->sh_offset, header->sh_size, header->sh_size };
  if (capsym_address_add (header->sh_offset, header->sh_size) > elf->file->size)
    return fail (error, N_ ("it is cut short"));
  if (!(header->sh_flags & SHF_COMPRESSED) && !g_str_has_prefix (section->name, ".zdebug"))
    return TRUE;

  g_autoptr (GBytes) head = capsym_file_read_part (elf->file, header->sh_offset,
                                                   MIN (header->sh_size, sizeof (Elf64_Chdr)));
  CapsymCursor cursor = capsym_elf_cursor (elf, head);
  const gsize head_size = cursor.left;
  if (header->sh_flags & SHF_COMPRESSED)
    {
      self->compression = capsym_cursor_u32 (&cursor);
      capsym_cursor_take (&cursor, capsym_elf_get_word_size (elf) - 4);
      self->size = capsym_elf_take_word (elf, &cursor);
      capsym_elf_take_word (elf, &cursor);
    }
  else
    {
      /* "ZLIB", and a big-endian size. */
      self->compression = ELFCOMPRESS_ZLIB;
      cursor.swap = G_BYTE_ORDER != G_BIG_ENDIAN;
      capsym_cursor_take (&cursor, 4);
      self->size = capsym_cursor_u64 (&cursor);
    }
  self->file_offset += head_size - cursor.left;
  self->stored_size -= head_size - cursor.left;

  if (cursor.overrun)
    return fail (error, N_ ("it is cut short"));
  if (self->compression != ELFCOMPRESS_ZLIB
      && !(HAVE_ZSTD && self->compression == COMPRESSED_WITH_ZSTD))
    return fail (error, N_ ("this build of capsym cannot unpack its kind of compression"));
  return self->size <= capsym_get_unpacked_size_limit (self->stored_size)
         || fail (error, N_ ("it would unpack to more than the limit"));
}

static gboolean
unpack (const CapsymPackedSection *self, const guint8 *stored, guint8 *buffer)
{
#if HAVE_ZSTD
  if (self->compression == COMPRESSED_WITH_ZSTD)
    return ZSTD_decompress (buffer, self->size, stored, self->stored_size) == self->size;
#endif

#if HAVE_LIBDEFLATE
  struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor ();
  const gboolean is_whole = inflater != NULL
                            && libdeflate_zlib_decompress (inflater, stored, self->stored_size,
                                                           buffer, self->size, NULL)
                                   == LIBDEFLATE_SUCCESS;

  libdeflate_free_decompressor (inflater);
  return is_whole;
#else
  g_autoptr (GZlibDecompressor) zlib = g_zlib_decompressor_new (G_ZLIB_COMPRESSOR_FORMAT_ZLIB);
  gsize used, made;
  return g_converter_convert (G_CONVERTER (zlib), stored, self->stored_size, buffer, self->size,
                              G_CONVERTER_INPUT_AT_END, &used, &made, NULL)
             == G_CONVERTER_FINISHED
         && made == self->size;
#endif
}

gboolean
capsym_packed_section_read (const CapsymPackedSection *self, const CapsymFile *file, guint8 *buffer,
                            GError **error)
{
  if (self->compression == 0 || self->size == 0)
    return capsym_file_read (file, self->file_offset, buffer, self->size)
           || fail (error, N_ ("it is cut short"));

  capsym_huge_pages_prefault (buffer, MIN (self->size, MAX_TRUSTED_SIZE));

  GHashTable *unpacked = g_atomic_pointer_get ((GHashTable **)&file->unpacked);
  GBytes *ready = unpacked != NULL
                      ? g_hash_table_lookup (unpacked, GSIZE_TO_POINTER (self->file_offset))
                      : NULL;
  if (ready != NULL && g_bytes_get_size (ready) == self->size)
    {
      memcpy (buffer, g_bytes_get_data (ready, NULL), self->size);
      return TRUE;
    }

  g_autoptr (GBytes) stored = capsym_file_read_part (file, self->file_offset, self->stored_size);
  return (stored != NULL && unpack (self, g_bytes_get_data (stored, NULL), buffer))
         || fail (error, N_ ("its compressed data is damaged"));
}

GBytes *
capsym_elf_read_unpacked (const CapsymElf *elf, const CapsymSection *section, guint64 max_size)
{
  CapsymPackedSection packed;
  if (section == NULL || !capsym_packed_section_init (&packed, elf, section, NULL)
      || packed.size > max_size)
    return NULL;

  g_autofree guint8 *data = g_try_malloc (packed.size);
  return data != NULL && capsym_packed_section_read (&packed, elf->file, data, NULL)
             ? g_bytes_new_take (g_steal_pointer (&data), packed.size)
             : NULL;
}

void
capsym_unpack_ahead (CapsymFile *file, GCancellable *cancellable)
{
  g_autoptr (CapsymElf) elf = file->unpacked == NULL ? capsym_elf_open (file, NULL) : NULL;
  if (elf == NULL)
    return;

  GHashTable *unpacked = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify)g_bytes_unref);
  for (guint i = 0; i < CAPSYM_N_LINE_SECTIONS && !g_cancellable_is_cancelled (cancellable); i++)
    {
      const CapsymSection *section = capsym_elf_find_debug_section (elf, capsym_line_sections[i]);
      CapsymPackedSection packed;
      GBytes *bytes = section != NULL && capsym_packed_section_init (&packed, elf, section, NULL)
                              && packed.compression != 0
                          ? capsym_elf_read_unpacked (elf, section, CAPSYM_MAX_UNPACKED_AHEAD)
                          : NULL;
      if (bytes != NULL)
        g_hash_table_insert (unpacked, GSIZE_TO_POINTER (packed.file_offset), bytes);
    }
  g_atomic_pointer_set (&file->unpacked, unpacked);
}
