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
  static const char *const names[] = { "Py_GetVersion", "Py_Version", "_PyRuntime", NULL };
  guint64 values[3];

  capsym_elf_look_up_symbols (elf, SHT_DYNSYM, names, values);
  return (Symbols){ values[0], values[1], values[2] };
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
