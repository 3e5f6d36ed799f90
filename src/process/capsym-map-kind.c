/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "process/capsym-map-kind-private.h"

#include "base/capsym-text-private.h"

#define DELETED " (deleted)"

static gsize
get_path_length (const char *path)
{
  return strlen (path) - (g_str_has_suffix (path, DELETED) ? strlen (DELETED) : 0);
}

static gboolean
is_jitdump (const char *name)
{
  const gsize length = get_path_length (name);
  return length > strlen ("jit-.dump") && g_str_has_prefix (name, "jit-")
         && g_ascii_isdigit (name[4])
         && g_str_has_prefix (name + length - strlen (".dump"), ".dump");
}

CapsymMapKind
capsym_map_get_kind (const CapsymMap *map)
{
  static const char *const anonymous[]
      = { "//anon",    "[anon",          "[heap]", "[stack",
          "/dev/zero", "/anon_hugepage", "/SYSV",  "/dev/ashmem/" };
  const char *path = map->path;

  if (*path == '\0')
    return CAPSYM_MAP_ANONYMOUS;
  for (gsize i = 0; i < G_N_ELEMENTS (anonymous); i++)
    if (g_str_has_prefix (path, anonymous[i]))
      return CAPSYM_MAP_ANONYMOUS;
  if (g_str_equal (path, "[vdso]"))
    return CAPSYM_MAP_VDSO;
  if (*path == '[')
    return CAPSYM_MAP_SPECIAL;
  if (g_str_has_prefix (path, "/memfd:"))
    return CAPSYM_MAP_MEMFD;
  return is_jitdump (capsym_path_get_name (path)) ? CAPSYM_MAP_JITDUMP : CAPSYM_MAP_FILE;
}

char *
capsym_map_dup_path (const CapsymMap *map)
{
  return g_strndup (map->path, get_path_length (map->path));
}
