/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "resolve/elf/capsym-mini-debug-info-private.h"

#include "files/capsym-unpack-private.h"

CapsymElf *
capsym_elf_open_mini_debug_info (const CapsymElf *elf, GError **error)
{
  g_autoptr (GBytes) stored
      = capsym_elf_read_section (elf, capsym_elf_find_section (elf, ".gnu_debugdata"));
  g_autoptr (GBytes) bytes = stored != NULL ? capsym_unpack_xz (stored, error) : NULL;
  g_autoptr (CapsymFile) file
      = bytes != NULL ? capsym_file_new_for_bytes (bytes, elf->file->path) : NULL;
  return file != NULL ? capsym_elf_open (file, error) : NULL;
}
