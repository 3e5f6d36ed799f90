/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "resolve/kernel/capsym-running-kernel-private.h"

#include "base/capsym-cursor-private.h"
#include "base/capsym-io-private.h"
#include "base/capsym-text-private.h"

#include <elf.h>
#include <sys/stat.h>

static char *
read_build_id (const char *notes_path)
{
  g_autoptr (GBytes) bytes = capsym_read_file (notes_path, NULL);
  CapsymCursor notes = capsym_cursor_for_bytes (bytes, FALSE);

  while (notes.left > 0)
    {
      const guint64 name_size = capsym_cursor_u32 (&notes), size = capsym_cursor_u32 (&notes);
      const guint32 type = capsym_cursor_u32 (&notes);
      const guint8 *name = capsym_cursor_take (&notes, (name_size + 3) / 4 * 4);
      const guint8 *value = capsym_cursor_take (&notes, (size + 3) / 4 * 4);
      if (name != NULL && value != NULL && type == NT_GNU_BUILD_ID && name_size == 4
          && memcmp (name, "GNU", 4) == 0)
        return capsym_text_dup_hex (value, size);
    }
  return NULL;
}

char *
capsym_running_kernel_dup_build_id (void)
{
  return read_build_id ("/sys/kernel/notes");
}

GArray *
capsym_running_kernel_list_modules (const char *root)
{
  g_autofree char *path = g_build_filename (root, "proc/modules", NULL);
  GArray *modules = capsym_kernel_modules_read (path, NULL, NULL);

  for (guint i = 0; modules != NULL && i < modules->len; i++)
    {
      CapsymKernelModule *module = &g_array_index (modules, CapsymKernelModule, i);
      g_autofree char *folder = g_build_filename (root, "sys/module", module->name, NULL);
      g_autofree char *notes = g_build_filename (folder, "notes/.note.gnu.build-id", NULL);
      struct stat status;

      /* Each load creates the module's sysfs folder anew, with an inode number that is not reused
       * soon. */
      module->load_id = stat (folder, &status) == 0 ? status.st_ino : 0;
      module->build_id = read_build_id (notes);
    }
  return modules;
}

gboolean
capsym_running_kernel_has_load (const GArray *modules, const CapsymKernelModule *module)
{
  const CapsymKernelModule *found
      = capsym_kernel_modules_find (modules, module->name, module->start);

  return found != NULL && found->load_id == module->load_id
         && g_strcmp0 (found->build_id, module->build_id) == 0;
}

GArray *
capsym_running_kernel_list_lasting_modules (const char *root, const GArray *before)
{
  GArray *modules = capsym_running_kernel_list_modules (root);

  for (guint i = modules != NULL ? modules->len : 0; i-- > 0;)
    if (!capsym_running_kernel_has_load (before, &g_array_index (modules, CapsymKernelModule, i)))
      g_array_remove_index (modules, i);
  return modules;
}

gboolean
capsym_running_kernel_count_events (const char *root, guint64 *count)
{
  g_autofree char *text = capsym_read_text ("%s/sys/kernel/uevent_seqnum", root);
  return text != NULL && g_ascii_string_to_unsigned (text, 10, 0, G_MAXUINT64, count, NULL);
}
