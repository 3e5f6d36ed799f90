/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "record/capsym-live-unwind-files-private.h"

#include "files/capsym-vdso-private.h"
#include "process/capsym-map-kind-private.h"

/* The unwinder identifies a file by a pointer: its CapsymHeldFile or, for a vdso, the address of
 * one of these. */
static const char own_vdso, compat_vdso;

static gconstpointer
identify (const CapsymMap *map, gpointer store)
{
  if (*map->path != '[')
    return capsym_file_store_find (store, map);
  if (capsym_map_get_kind (map) != CAPSYM_MAP_VDSO)
    return NULL;
  if (!capsym_vdso_is_compat (map))
    return &own_vdso;

  /* The 32-bit vdso is copied from a running process, which may not have happened yet. */
  g_autoptr (CapsymFile) file = capsym_file_store_dup_compat_vdso (store);
  return file != NULL ? &compat_vdso : NULL;
}

static CapsymFile *
open_file (gconstpointer identity, gpointer store)
{
  if (identity == &own_vdso)
    return capsym_vdso_read_own ();
  return identity == &compat_vdso ? capsym_file_store_dup_compat_vdso (store)
                                  : capsym_held_file_open ((CapsymHeldFile *)identity);
}

static CapsymJitFrames *
open_jitdump (const CapsymMap *map, gpointer store)
{
  CapsymJitFiles *files = capsym_file_store_get_jit_files (store);
  CapsymFile *file = files != NULL ? capsym_jit_files_open_jitdump (files, map) : NULL;

  return file != NULL ? capsym_jit_frames_new (file, TRUE) : NULL;
}

CapsymUnwindFiles
capsym_live_unwind_get_files (const CapsymSession *session)
{
  return (CapsymUnwindFiles){ identify, open_file, session->store, open_jitdump,
                              session->generated_code };
}

gboolean
capsym_live_unwind_is_released (gconstpointer identity, gpointer user_data)
{
  return identity != &own_vdso && identity != &compat_vdso
         && !capsym_held_file_is_used ((CapsymHeldFile *)identity);
}
