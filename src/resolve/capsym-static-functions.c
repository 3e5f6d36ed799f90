/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "resolve/capsym-static-functions-private.h"

#include "base/capsym-text-private.h"

typedef struct
{
  const CapsymFunction *function;
  const char *file; /* NULL for one that is not static */
} Definition;

static int
compare_definitions (gconstpointer a, gconstpointer b)
{
  const Definition *left = a, *right = b;
  const int order = CAPSYM_COMPARE (left->function->name, right->function->name);

  return order != 0 ? order : g_strcmp0 (left->file, right->file);
}

/* Units in different folders spell the path of one file differently. */
static const char *
intern_plain_path (CapsymModule *module, const char *path)
{
  g_autofree char *plain = g_canonicalize_filename (path, "/");
  return capsym_module_intern (module, plain + !g_path_is_absolute (path));
}

/* Lines know that the copies of a header's function are one function. Without a start line, they
 * may be those of an inlined call. */
static GArray *
list_definitions (CapsymModule *module)
{
  GArray *definitions = g_array_new (FALSE, FALSE, sizeof (Definition));
  g_autofree guint8 *is_listed = g_new0 (guint8, module->functions->len);

  for (guint i = 0; i < module->ranges->len; i++)
    {
      const CapsymOffsetRange *range = &g_array_index (module->ranges, CapsymOffsetRange, i);
      Definition definition = { range->function, range->function->static_in };

      if (is_listed[range->function->index])
        continue;

      const CapsymLine *line = capsym_line_get_outermost (range->line);

      if (definition.file != NULL && line != NULL && line->file != NULL && line->start_line != 0)
        definition.file = intern_plain_path (module, line->file);
      is_listed[range->function->index] = TRUE;
      g_array_append_val (definitions, definition);
    }
  g_array_sort (definitions, compare_definitions);
  return definitions;
}

/* Whether two different files of @group have one name. */
static gboolean
needs_folders (const Definition *group, guint count)
{
  g_autoptr (GHashTable) names = g_hash_table_new (g_str_hash, g_str_equal);

  for (guint i = 0; i < count; i++)
    if (group[i].file != NULL && (i == 0 || group[i].file != group[i - 1].file)
        && !g_hash_table_add (names, (gpointer)capsym_path_get_name (group[i].file)))
      return TRUE;
  return FALSE;
}

static void
add_files (CapsymModule *module, const Definition *group, guint count)
{
  const gboolean with_folders = needs_folders (group, count);

  for (const Definition *one = group; one < group + count; one++)
    if (one->file != NULL)
      {
        g_autofree char *name
            = g_strdup_printf ("%s (%s)", one->function->name,
                               with_folders ? one->file : capsym_path_get_name (one->file));
        capsym_module_rename_function (module, one->function, name);
      }
}

void
capsym_module_tell_statics_apart (CapsymModule *module)
{
  g_autoptr (GArray) definitions = list_definitions (module);
  const Definition *all = (const Definition *)definitions->data;

  /* A module's strings are interned. */
  for (guint first = 0, next = 0; first < definitions->len; first = next)
    {
      while (next < definitions->len && all[next].function->name == all[first].function->name)
        next++;
      if (all[first].file != all[next - 1].file)
        add_files (module, all + first, next - first);
    }
}
