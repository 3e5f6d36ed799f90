/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Embedded source and code less their gzip, the disassemblers, and DWARF's checksums of source. */
#include "fuzz.h"

#include "profile/capsym-disassembler-private.h"
#include "resolve/embed/capsym-source-checksums-private.h"
#include "symbols/capsym-excerpt-private.h"

#define MAX_DECODED_SIZE 256

/* What is read must write and read again. */
static void
try_source (GBytes *bytes)
{
  g_autoptr (GHashTable) texts = capsym_source_texts_new ();
  g_autoptr (CapsymSourceText) whole = capsym_source_text_new_for_file (bytes, CAPSYM_SOURCE_OLDER);
  g_autoptr (GString) excerpt = g_string_new (NULL);
  guint32 first = 3, last = 3;

  capsym_source_excerpt_parse (bytes, texts, NULL);

  const CapsymSourceText *text = whole != NULL ? whole : g_hash_table_lookup (texts, "/a.c");

  capsym_source_text_widen (text, 2, &first, &last);
  capsym_source_excerpt_append (excerpt, "/b.c", text, first, last);

  g_autoptr (GBytes) written = g_bytes_new (excerpt->str, excerpt->len);

  g_assert_true (capsym_source_excerpt_parse (written, texts, NULL)
                 || excerpt->len > CAPSYM_MAX_EXCERPT_SIZE);
}

static void
try_code (GBytes *bytes)
{
  g_autoptr (CapsymCodeExcerpt) code = capsym_code_excerpt_parse (bytes, NULL);

  if (code != NULL)
    capsym_module_find_range (capsym_code_excerpt_get_module (code), 1);
}

static void
try_disassembler (const char *architecture, const guint8 *data, gsize size)
{
  g_autoptr (CapsymDisassembler) disassembler = capsym_disassembler_new (architecture);

  for (gsize at = 0; at < MIN (size, MAX_DECODED_SIZE);)
    {
      const CapsymInstruction instruction
          = capsym_disassembler_decode (disassembler, data + at, size - at, at);

      g_assert_true (instruction.size > 0 && instruction.size <= size - at);
      at += instruction.size;
    }
}

static void
try_checksums (GBytes *bytes)
{
  g_autoptr (CapsymFile) file = capsym_file_new_for_bytes (bytes, "input");
  g_autoptr (CapsymElf) elf = capsym_elf_open (file, NULL);
  g_autoptr (GHashTable) checksums = capsym_source_checksums_read (elf);

  capsym_source_checksums_check (checksums, "/a.c", bytes);
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  g_autoptr (GBytes) bytes = g_bytes_new (data, size);

  try_source (bytes);
  try_code (bytes);
  try_disassembler ("x86_64", data, size);
  try_disassembler ("aarch64", data, size);
  try_checksums (bytes);
  return 0;
}
