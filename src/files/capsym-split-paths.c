/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "files/capsym-split-paths-private.h"

#include "files/capsym-dwarf-private.h"
#include "files/capsym-file-message-private.h"

#define MAX_SKELETON_STRINGS_SIZE (16 * CAPSYM_MIB)

static gboolean
mentions_split_file (const CapsymElf *elf)
{
  g_autoptr (GBytes) bytes = capsym_elf_read_unpacked (
      elf, capsym_elf_find_debug_section (elf, "str"), MAX_SKELETON_STRINGS_SIZE);
  const CapsymCursor strings = capsym_elf_cursor (elf, bytes);

  return strings.left > 0 && memmem (strings.at, strings.left, ".dwo", sizeof ".dwo") != NULL;
}

static GVariant *
run (CapsymTaskContext *context, CapsymMessage *request)
{
  g_autoptr (CapsymElf) elf = capsym_message_steal_elf (request, 0);
  g_autoptr (CapsymDwarf) self
      = elf != NULL && mentions_split_file (elf) ? capsym_dwarf_new (elf, FALSE, 1, NULL) : NULL;
  GVariantBuilder paths = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_BYTESTRING_ARRAY);
  Dwarf_Die entry;

  for (Dwarf_CU *unit = NULL;
       self != NULL && dwarf_get_units (self->dwarf, unit, &unit, NULL, NULL, &entry, NULL) == 0;)
    {
      g_autofree char *path = entry.addr != NULL ? capsym_dwarf_dup_split_path (&entry) : NULL;

      if (path != NULL)
        g_variant_builder_add (&paths, "^ay", path);
    }
  return g_variant_builder_end (&paths);
}

const CapsymTask capsym_split_paths_task = { "split-paths", "aay", run };

GPtrArray *
capsym_elf_list_split_paths (const CapsymElf *elf, CapsymWorkerPool *workers)
{
  GPtrArray *paths = g_ptr_array_new_with_free_func (g_free);
  g_auto (CapsymCall) call = { &capsym_split_paths_task, .limit_ns = CAPSYM_MIN_WORKER_NS };

  if (capsym_elf_find_debug_section (elf, "addr") == NULL)
    return paths;
  call.request.value
      = g_variant_ref_sink (g_variant_new ("(@*)", capsym_call_add_elf (&call, elf)));

  g_autoptr (GVariant) reply = capsym_worker_pool_call (workers, &call, NULL);
  const gsize count = reply != NULL ? g_variant_n_children (reply) : 0;

  for (gsize i = 0; i < MIN (count, CAPSYM_MAX_HELD_SPLIT_FILES); i++)
    {
      char *path;

      g_variant_get_child (reply, i, "^ay", &path);
      g_ptr_array_add (paths, path);
    }
  return paths;
}
