/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A Python process's memory. The input is read as the memory of this very process, in which a word
 * with a tag is a pointer into the input. The first word chooses the version. */
#include "fuzz.h"

#include "runtimes/python/capsym-python-code-private.h"
#include "runtimes/python/capsym-python-stack-private.h"

#define MAX_SIZE 8192

/* Words with this top byte are pointers. */
#define POINTER_TAG 0xAB

static guint64
add_line (const CapsymScriptLine *line, gpointer data)
{
  return 1 + strlen (line->name) + strlen (line->file);
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  static guint64 words[MAX_SIZE / 8];
  const guint minor = size > 0 ? 11 + data[0] % 5 : 0;
  const guint64 version = 0x030000f0 | minor << 16;
  CapsymPythonLayout layout;

  capsym_python_find_line (capsym_cursor (data, size, FALSE), 1, size);
  if (size < 8 || size > MAX_SIZE)
    return 0;

  memcpy (memset (words, 0, sizeof words), data + 8, size - 8);
  for (gsize i = 0; i < G_N_ELEMENTS (words); i++)
    if (words[i] >> 56 == POINTER_TAG)
      words[i] = GPOINTER_TO_SIZE (words) + words[i] % MAX_SIZE;

  g_autoptr (GBytes) runtime = g_bytes_new (words, size - 8);
  if (!capsym_python_layout_init (&layout, version, runtime))
    return 0;

  CapsymInterpreter *python
      = capsym_python_interpreter_new (&layout, getpid (), GPOINTER_TO_SIZE (words));
  g_autoptr (CapsymRemoteMemory) memory = capsym_remote_memory_new ();
  g_autoptr (GArray) frames = g_array_new (FALSE, FALSE, sizeof (CapsymScriptFrame));

  for (guint i = 0; i < 2; i++)
    {
      capsym_remote_memory_begin (memory, getpid ());
      python->read_stack (python, getpid (), &(CapsymScriptReader){ memory, add_line },
                          g_array_set_size (frames, 0));
      g_assert_cmpuint (frames->len, <=, CAPSYM_MAX_SCRIPT_FRAMES);
    }
  python->free (python);
  return 0;
}
