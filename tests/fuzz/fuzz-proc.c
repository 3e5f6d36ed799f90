/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The texts of /proc: maps, tables of counters, status, stat, syscall and stack. */
#include "fuzz.h"

#include "process/capsym-map-kind-private.h"
#include "process/capsym-proc-text-private.h"

static char *
dup_text (const uint8_t *data, size_t size)
{
  return size > 0 ? g_strndup ((const char *)data, size) : NULL;
}

static void
try_maps (char *text)
{
  g_autoptr (GArray) lines = capsym_proc_parse_maps (text, 1, 1);

  for (guint i = 0; i < lines->len; i++)
    {
      const CapsymMap *map = &g_array_index (lines, CapsymProcMap, i).map;
      g_autofree char *path = capsym_map_dup_path (map);

      capsym_map_get_kind (map);
      g_assert_true (*map->path != '\0' && strchr (path, '\n') == NULL);
    }
}

static void
try_table (char *text, guint name_column)
{
  g_autoptr (GArray) rows = capsym_proc_parse_table (text, name_column);

  for (guint i = 0; i < rows->len; i++)
    g_assert_true (*g_array_index (rows, CapsymProcRow, i).name != '\0');
}

static void
try_blocked_thread (const uint8_t *data, size_t size)
{
  g_autofree char *text = dup_text (data, size);

  capsym_proc_parse_syscall (text, &(CapsymProcSyscall){ 0 });

  g_autoptr (GPtrArray) names = capsym_proc_parse_kernel_stack (text);
  for (guint i = 0; i < names->len; i++)
    g_assert_true (*(const char *)names->pdata[i] != '\0');
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  g_autofree char *maps = dup_text (data, size), *table = dup_text (data, size);

  capsym_proc_find_number (maps, ") ", 19);
  capsym_proc_find_number (maps, "\nNSpid:\t", G_MAXUINT);
  try_blocked_thread (data, size);
  try_maps (maps);
  try_table (table, size % 3);
  return 0;
}
