/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* CPython needs nothing at launch: its stack frames are read from its memory. */
#include "base/capsym-text-private.h"
#include "files/capsym-elf-private.h"
#include "runtimes/capsym-runtime-private.h"
#include "runtimes/python/capsym-python-stack-private.h"

/* Enough of `_PyRuntime` for the offsets that it publishes. */
#define PUBLISHED_SIZE 1024

/* Virtual addresses, or 0. */
typedef struct
{
  guint64 get_version; /* a function that every version has */
  guint64 version;     /* these two since 3.11 */
  guint64 runtime;
} Symbols;

/* The program, or the library that it or any other program loads. */
static gboolean
recognise (const CapsymMap *map)
{
  const char *name = capsym_path_get_name (map->path);

  return g_str_has_prefix (name, "python") || g_str_has_prefix (name, "libpython")
         || g_str_has_prefix (name, "platform-python");
}

/* Extension modules need these, so even a stripped interpreter exports them. */
static Symbols
find_symbols (const CapsymElf *elf)
{
  const CapsymSection *table = capsym_elf_find_section_of_type (elf, SHT_DYNSYM);
  Elf_Data *data
      = table != NULL && table->header.sh_size <= CAPSYM_MAX_UNPACKED_SIZE
            ? elf_getdata (elf_getscn (elf->elf, table - capsym_elf_get_section (elf, 0)), NULL)
            : NULL;
  Symbols found = { 0 };
  GElf_Sym symbol;

  for (int i = 0; data != NULL && gelf_getsym (data, i, &symbol) != NULL; i++)
    {
      const char *name = symbol.st_shndx != SHN_UNDEF
                             ? elf_strptr (elf->elf, table->header.sh_link, symbol.st_name)
                             : NULL;

      if (g_strcmp0 (name, "Py_GetVersion") == 0)
        found.get_version = symbol.st_value;
      else if (g_strcmp0 (name, "Py_Version") == 0)
        found.version = symbol.st_value;
      else if (g_strcmp0 (name, "_PyRuntime") == 0)
        found.runtime = symbol.st_value;
    }
  return found;
}

/* A map starts on a page, which may be before its segment. */
static gboolean
find_load_bias (const CapsymElf *elf, const CapsymMap *map, guint64 *bias)
{
  for (guint i = 0; i < elf->segments->len; i++)
    {
      const GElf_Phdr *segment = &g_array_index (elf->segments, GElf_Phdr, i);

      *bias = map->start - map->file_offset + segment->p_offset - segment->p_vaddr;
      if ((segment->p_flags & PF_X) && map->file_offset < segment->p_offset + segment->p_filesz
          && segment->p_offset < map->file_offset + (map->end - map->start))
        return TRUE;
    }
  return FALSE;
}

static gboolean
open_interpreter (const CapsymMap *map, CapsymFile *file, CapsymInterpreter **interpreter)
{
  g_autoptr (CapsymElf) elf = capsym_elf_open (file, NULL);
  const Symbols symbols = elf != NULL ? find_symbols (elf) : (Symbols){ 0 };
  guint64 bias;

  if (symbols.get_version == 0 || !find_load_bias (elf, map, &bias))
    return FALSE;

  g_autoptr (GBytes) version
      = symbols.version != 0 ? capsym_elf_read_loaded (elf, symbols.version, 8) : NULL;
  g_autoptr (GBytes) runtime = capsym_elf_read_loaded (elf, symbols.runtime, PUBLISHED_SIZE);
  CapsymCursor version_cursor = capsym_elf_cursor (elf, version);
  CapsymPythonLayout layout;

  *interpreter
      = capsym_elf_get_word_size (elf) == 8 && G_BYTE_ORDER == G_LITTLE_ENDIAN
                && symbols.runtime != 0
                && capsym_python_layout_init (&layout, capsym_cursor_u64 (&version_cursor), runtime)
            ? capsym_python_interpreter_new (&layout, map->pid, symbols.runtime + bias)
            : NULL;
  return TRUE;
}

const CapsymRuntime capsym_python_runtime = {
  .recognise = recognise,
  .open_interpreter = open_interpreter,
};
