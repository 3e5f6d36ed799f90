/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "files/capsym-kernel-modules-private.h"

#include "base/capsym-compression-private.h"
#include "base/capsym-io-private.h"
#include "files/capsym-debug-index-private.h"
#include "files/capsym-unpack-private.h"
#include "symbols/capsym-module-private.h"

/* The kernel writes `_` for a file name's `-`. So many of those are tried both ways. */
#define MAX_UNDERSCORES 8

typedef enum
{
  IN_SYSROOT,
  IN_DEBUG_DIRS,
  ON_HOST,
  N_PLACES
} Place;

struct _CapsymKernelModuleIndex
{
  char **folders[N_PLACES];
  CapsymDebugIndex *files[N_PLACES];
};

static char **
list_folders (const char *root, const char *release, gboolean with_freebsd)
{
  static const char *const linux_folders[]
      = { "lib/modules", "usr/lib/modules", "usr/lib/debug/lib/modules" };
  g_autoptr (GStrvBuilder) folders = g_strv_builder_new ();

  for (gsize i = 0; root != NULL && i < G_N_ELEMENTS (linux_folders); i++)
    {
      g_autofree char *folder = g_build_filename (root, linux_folders[i], release, NULL);
      g_strv_builder_add (folders, folder);
    }
  for (guint i = 0; root != NULL && with_freebsd && i < 2; i++)
    {
      g_autofree char *folder
          = g_build_filename (root, "boot", i == 0 ? "kernel" : "modules", NULL);
      g_strv_builder_add (folders, folder);
    }
  return g_strv_builder_end (folders);
}

CapsymKernelModuleIndex *
capsym_kernel_module_index_new (const CapsymSymbolOptions *options, const char *release)
{
  CapsymKernelModuleIndex *self = g_new (CapsymKernelModuleIndex, 1);

  /* The capture says what it is, and must not lead elsewhere. */
  if (release != NULL && (*release == '.' || strchr (release, '/') != NULL))
    release = NULL;
  self->folders[IN_SYSROOT] = list_folders (options->sysroot, release, TRUE);
  self->folders[IN_DEBUG_DIRS] = g_strdupv (options->debug_dirs);
  self->folders[ON_HOST] = list_folders ("/", release, FALSE);
  for (guint place = 0; place < N_PLACES; place++)
    self->files[place] = capsym_debug_index_new (self->folders[place]);
  return self;
}

void
capsym_kernel_module_index_free (CapsymKernelModuleIndex *self)
{
  for (guint place = 0; place < N_PLACES; place++)
    {
      capsym_debug_index_free (self->files[place]);
      g_strfreev (self->folders[place]);
    }
  g_free (self);
}

static GPtrArray *
list_paths (CapsymDebugIndex *files, const char *name)
{
  static const char *const endings[] = { ".ko", ".ko.xz", ".ko.zst", ".ko.gz" };
  GPtrArray *paths = g_ptr_array_new ();
  g_autofree char *stem = g_strdup (name);
  char *underscores[MAX_UNDERSCORES];
  guint count = 0;

  for (char *at = stem; count < MAX_UNDERSCORES && (at = strchr (at, '_')) != NULL; at++)
    underscores[count++] = at;
  for (guint spelling = 0; spelling < 1U << count; spelling++)
    for (gsize i = 0; i < G_N_ELEMENTS (endings); i++)
      {
        for (guint n = 0; n < count; n++)
          *underscores[n] = spelling >> n & 1 ? '-' : '_';

        g_autofree char *file_name = g_strconcat (
            stem, i == 0 && g_str_equal (name, CAPSYM_FREEBSD_KERNEL) ? "" : endings[i], NULL);
        const GPtrArray *found = capsym_debug_index_find_name (files, file_name);

        if (found != NULL)
          g_ptr_array_extend (paths, (GPtrArray *)found, NULL, NULL);
      }
  return paths;
}

static CapsymElf *
open_unpacked (const char *path)
{
  const CapsymCompression compression = capsym_compression_of_name (path);
  const gboolean is_xz = g_str_has_suffix (path, ".xz");
  g_autoptr (CapsymFile) file = capsym_file_open (path, NULL);

  if (file == NULL || !capsym_compression_check (compression, NULL))
    return NULL;
  if (!is_xz && compression == CAPSYM_COMPRESSION_NONE)
    return capsym_elf_open (file, NULL);

  g_autoptr (GConverter) decompressor = capsym_decompressor_new (compression);
  g_autoptr (GBytes) stored = capsym_file_read_all (file, NULL);
  g_autoptr (GBytes) bytes = stored == NULL ? NULL
                             : is_xz        ? capsym_unpack_xz (stored, NULL)
                                            : capsym_decompress (decompressor, stored, NULL);
  g_autoptr (CapsymFile) unpacked = bytes != NULL ? capsym_file_new_for_bytes (bytes, path) : NULL;

  return unpacked != NULL ? capsym_elf_open (unpacked, NULL) : NULL;
}

/* Nothing says which of several builds ran. */
static CapsymElf *
open_only_build (const GPtrArray *paths)
{
  g_autoptr (CapsymElf) first = paths->len > 0 ? open_unpacked (paths->pdata[0]) : NULL;
  g_autofree char *build_id = first != NULL ? capsym_elf_dup_build_id (first) : NULL;

  for (guint i = 1; first != NULL && i < paths->len; i++)
    {
      g_autoptr (CapsymElf) other = open_unpacked (paths->pdata[i]);
      g_autofree char *other_id = other != NULL ? capsym_elf_dup_build_id (other) : NULL;

      if (g_strcmp0 (build_id, other_id) != 0)
        return NULL;
    }
  return g_steal_pointer (&first);
}

CapsymElf *
capsym_kernel_module_index_open (const CapsymKernelModuleIndex *self, const char *name,
                                 const char *build_id, gboolean *has_other)
{
  for (guint place = 0; place < N_PLACES; place++)
    {
      g_autoptr (GPtrArray) paths = list_paths (self->files[place], name);

      if (build_id == NULL)
        return open_only_build (paths);
      for (guint i = 0; i < paths->len; i++)
        {
          g_autoptr (CapsymElf) elf = open_unpacked (paths->pdata[i]);
          g_autofree char *own_id = elf != NULL ? capsym_elf_dup_build_id (elf) : NULL;

          if (capsym_build_id_matches (build_id, own_id))
            return g_steal_pointer (&elf);
          *has_other |= elf != NULL;
        }
    }
  return NULL;
}
