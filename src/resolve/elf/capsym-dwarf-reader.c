/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What CapsymDwarfReader's passes over a unit share. */
#include "resolve/elf/capsym-dwarf-reader-private.h"

#include "resolve/elf/capsym-extent-private.h"

gboolean
capsym_dwarf_reader_is_code (const CapsymDwarfReader *self, guint64 vaddr)
{
  return capsym_extents_find (self->code, vaddr) != NULL;
}

const char *
capsym_dwarf_reader_get_path (CapsymDwarfReader *self, const char *name)
{
  /* libdw's name for file 0 before DWARF 5, which means none. */
  if (name == NULL || g_str_equal (name, "???"))
    return NULL;
  if (*name == '/' || self->folder == NULL
      || (g_str_has_prefix (name, self->folder) && name[strlen (self->folder)] == '/'))
    return name;

  char *path = g_hash_table_lookup (self->paths, name);
  if (path == NULL)
    {
      path = g_build_filename (self->folder, name, NULL);
      g_hash_table_insert (self->paths, (gpointer)name, path);
    }
  return path;
}
