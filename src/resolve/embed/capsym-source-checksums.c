/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "resolve/embed/capsym-source-checksums-private.h"

#include "base/capsym-text-private.h"
#include "files/capsym-unpack-private.h"

#include <dwarf.h>

#define LONG_LENGTH 0xffffffff
#define MD5_SIZE 16

/* In place of a sum, where the units of a program were compiled from different texts of a file. */
#define SEVERAL_SUMS ""

typedef struct
{
  GHashTable *checksums; /* in hexadecimal, by canonical path */
  CapsymCursor strings;
  CapsymCursor line_strings;
  CapsymCursor header;
  gboolean is_long; /* offsets have 64 bits */
} Reader;

/* A folder or a file. */
typedef struct
{
  const char *path;
  guint64 folder;
  const guint8 *md5;
} Entry;

static guint64
take_uleb (CapsymCursor *cursor)
{
  guint64 value = 0;

  for (guint shift = 0;; shift += 7)
    {
      const guint8 byte = capsym_cursor_u8 (cursor);

      value |= shift < 64 ? (guint64)(byte & 0x7f) << shift : 0;
      if (byte < 0x80)
        return value;
    }
}

static guint64
take_offset (Reader *self)
{
  return self->is_long ? capsym_cursor_u64 (&self->header) : capsym_cursor_u32 (&self->header);
}

static const char *
get_string (CapsymCursor section, guint64 offset)
{
  capsym_cursor_take (&section, offset);
  section.left = MIN (section.left, PATH_MAX);
  return capsym_cursor_string (&section);
}

/* Returns FALSE for a form whose size it does not know. */
static gboolean
read_field (Reader *self, guint64 content, guint64 form, Entry *entry)
{
  Entry value = { "" };

  if (form == DW_FORM_string)
    value.path = capsym_cursor_string (&self->header);
  else if (form == DW_FORM_line_strp || form == DW_FORM_strp)
    value.path = get_string (form == DW_FORM_strp ? self->strings : self->line_strings,
                             take_offset (self));
  else if (form == DW_FORM_udata)
    value.folder = take_uleb (&self->header);
  else if (form == DW_FORM_data1)
    value.folder = capsym_cursor_u8 (&self->header);
  else if (form == DW_FORM_data2)
    value.folder = capsym_cursor_u16 (&self->header);
  else if (form == DW_FORM_data16)
    value.md5 = capsym_cursor_take (&self->header, MD5_SIZE);
  else
    return FALSE;

  if (content == DW_LNCT_path && strlen (value.path) < PATH_MAX)
    entry->path = value.path;
  else if (content == DW_LNCT_directory_index)
    entry->folder = value.folder;
  else if (content == DW_LNCT_MD5)
    entry->md5 = value.md5;
  return !self->header.overrun;
}

/* On disk: the number of fields, each one's content and form, the number of entries, the entries.
 */
static gboolean
read_entries (Reader *self, GArray *entries)
{
  const guint n_fields = capsym_cursor_u8 (&self->header);
  guint64 formats[G_MAXUINT8][2];

  for (guint i = 0; i < n_fields; i++)
    {
      formats[i][0] = take_uleb (&self->header);
      formats[i][1] = take_uleb (&self->header);
    }
  for (guint64 n_left = take_uleb (&self->header); n_left > 0 && n_fields > 0; n_left--)
    {
      Entry entry = { "" };

      for (guint i = 0; i < n_fields; i++)
        if (!read_field (self, formats[i][0], formats[i][1], &entry))
          return FALSE;
      g_array_append_val (entries, entry);
    }
  return TRUE;
}

/* A relative folder lies in the first one, where the compiler ran. */
static void
add_checksum (Reader *self, const GArray *folders, const Entry *file)
{
  g_autofree char *base = g_canonicalize_filename (g_array_index (folders, Entry, 0).path, "/");
  g_autofree char *folder = g_canonicalize_filename (
      file->folder > 0 ? g_array_index (folders, Entry, file->folder).path : ".", base);
  char *path = g_canonicalize_filename (file->path, folder);
  g_autofree char *sum = capsym_text_dup_hex (file->md5, MD5_SIZE);
  const char *earlier = g_hash_table_lookup (self->checksums, path);

  g_hash_table_insert (
      self->checksums, path,
      g_strdup (earlier == NULL || g_str_equal (earlier, sum) ? sum : SEVERAL_SUMS));
}

static void
read_header (Reader *self)
{
  static const guint8 no_sum[MD5_SIZE];
  g_autoptr (GArray) folders = g_array_new (FALSE, FALSE, sizeof (Entry));
  g_autoptr (GArray) files = g_array_new (FALSE, FALSE, sizeof (Entry));

  if (capsym_cursor_u16 (&self->header) != 5)
    return;

  /* The sizes of addresses and segments, the header's length, and five bytes about opcodes. */
  capsym_cursor_take (&self->header, 2 + (self->is_long ? 8 : 4) + 5);
  capsym_cursor_take (&self->header, (guint8)(capsym_cursor_u8 (&self->header) - 1));
  if (!read_entries (self, folders) || !read_entries (self, files))
    return;
  for (guint i = 0;
       i < files->len && g_hash_table_size (self->checksums) < CAPSYM_MAX_SOURCE_CHECKSUMS; i++)
    {
      const Entry *file = &g_array_index (files, Entry, i);

      if (file->md5 != NULL && memcmp (file->md5, no_sum, MD5_SIZE) != 0
          && file->folder < folders->len)
        add_checksum (self, folders, file);
    }
}

static GBytes *
read_section (const CapsymElf *elf, const char *name)
{
  return capsym_elf_read_unpacked (elf, capsym_elf_find_debug_section (elf, name),
                                   CAPSYM_MAX_UNPACKED_SIZE);
}

GHashTable *
capsym_source_checksums_read (const CapsymElf *elf)
{
  GHashTable *checksums = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);

  if (elf == NULL)
    return checksums;

  g_autoptr (GBytes) tables = read_section (elf, "line");
  g_autoptr (GBytes) strings = read_section (elf, "str");
  g_autoptr (GBytes) line_strings = read_section (elf, "line_str");
  Reader reader
      = { checksums, capsym_elf_cursor (elf, strings), capsym_elf_cursor (elf, line_strings) };

  for (CapsymCursor rest = capsym_elf_cursor (elf, tables); rest.left > 0;)
    {
      const guint32 short_length = capsym_cursor_u32 (&rest);
      const guint64 length = short_length == LONG_LENGTH ? capsym_cursor_u64 (&rest) : short_length;

      reader.is_long = short_length == LONG_LENGTH;
      reader.header = capsym_cursor_take_part (&rest, length, 1);
      if (length <= CAPSYM_MAX_LINE_TABLE_SIZE)
        read_header (&reader);
    }
  return checksums;
}

CapsymChecksumResult
capsym_source_checksums_check (GHashTable *checksums, const char *path, GBytes *contents)
{
  g_autofree char *canonical = g_canonicalize_filename (path, "/");
  const char *expected = g_hash_table_lookup (checksums, canonical);

  if (expected == NULL || g_str_equal (expected, SEVERAL_SUMS))
    return CAPSYM_CHECKSUM_UNKNOWN;

  g_autofree char *actual = g_compute_checksum_for_bytes (G_CHECKSUM_MD5, contents);

  return g_str_equal (expected, actual) ? CAPSYM_CHECKSUM_MATCHES : CAPSYM_CHECKSUM_DIFFERS;
}
