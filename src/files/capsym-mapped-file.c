/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "files/capsym-mapped-file-private.h"

#include "capture/capsym-origin-private.h"
#include "files/capsym-root-private.h"
#include "process/capsym-map-kind-private.h"

typedef struct
{
  const CapsymMap *map;
  char *path;
  guint64 device;
  CapsymBuildIdCheck check;
  gpointer user_data;
} Search;

typedef enum
{
  BY_MAP_FILES, /* the kernel's link to what is mapped at those addresses now */
  BY_LINK,      /* /proc/PID/exe or /proc/PID/fd */
  BY_OWN_PATH,  /* the map's path in the process's root */
  BY_HOST_PATH, /* the same in its parent's root, or ours */

} FoundBy;

static gboolean
is_unchanged_since_mapped (const Search *search, const CapsymFile *file)
{
  /* A JIT goes on writing its dump. */
  return capsym_map_get_kind (search->map) == CAPSYM_MAP_JITDUMP
         || capsym_timespec_ns (file->status.st_ctim)
                <= search->map->time + capsym_get_wall_offset_ns ();
}

static gboolean
is_mapped_file (const Search *search, CapsymFile *file, FoundBy found_by)
{
  if (search->map->build_id != NULL)
    return search->check (file, search->map, search->user_data);

  /* map_files needs no check, and on overlayfs and btrfs a map's inode may differ from stat()'s. */
  if (found_by == BY_MAP_FILES)
    return TRUE;
  if (file->status.st_ino != search->map->inode)
    return FALSE;
  return found_by == BY_LINK
         || (is_unchanged_since_mapped (search, file)
             && (found_by == BY_OWN_PATH || file->status.st_dev == search->device));
}

/* Takes @file, which may be NULL. */
static CapsymFile *
accept (const Search *search, CapsymFile *file, FoundBy found_by)
{
  if (file != NULL && !is_mapped_file (search, file, found_by))
    g_clear_pointer (&file, capsym_file_unref);
  return file;
}

/* A link in /proc gives the path from our root, and a map from the process's, so only the end is
 * compared. */
static gboolean
link_names_the_file (const Search *search, const char *link)
{
  g_autofree char *target = g_file_read_link (link, NULL);
  g_autofree char *path
      = target != NULL ? capsym_map_dup_path (&(CapsymMap){ .path = target }) : NULL;
  return path != NULL && g_str_has_suffix (path, search->path);
}

static CapsymFile *
open_link (const Search *search, const char *link, FoundBy found_by)
{
  g_autoptr (CapsymFile) file = capsym_file_open (link, NULL);
  if (file == NULL)
    return NULL;

  /* The process may have mapped or executed something else by now, so check what was opened. */
  g_autofree char *opened = g_strdup_printf ("/proc/self/fd/%d", file->fd);
  const gboolean same_inode
      = search->map->inode == file->status.st_ino && search->device == file->status.st_dev;
  return same_inode || link_names_the_file (search, opened)
             ? accept (search, g_steal_pointer (&file), found_by)
             : NULL;
}

static CapsymFile *
open_by_descriptor (const Search *search)
{
  g_autofree char *folder = g_strdup_printf ("/proc/%d/fd", search->map->pid);
  g_autoptr (GDir) descriptors = g_dir_open (folder, 0, NULL);
  CapsymFile *file = NULL;

  for (const char *name;
       file == NULL && descriptors != NULL && (name = g_dir_read_name (descriptors)) != NULL;)
    {
      g_autofree char *link = g_build_filename (folder, name, NULL);
      if (link_names_the_file (search, link))
        file = open_link (search, link, BY_LINK);
    }
  return file;
}

static CapsymFile *
open_in_root_of (const Search *search, gint32 pid, FoundBy found_by)
{
  capsym_autofd int root_fd = capsym_root_open_for_pid (pid);
  return root_fd >= 0
             ? accept (search, capsym_root_open_file (root_fd, search->path, NULL), found_by)
             : NULL;
}

CapsymFile *
capsym_mapped_file_open (const CapsymMap *map, guint64 device, gint32 parent_pid,
                         CapsymBuildIdCheck check, gpointer user_data)
{
  g_autofree char *path = capsym_map_dup_path (map);
  g_autofree char *map_file
      = g_strdup_printf ("/proc/%d/map_files/%" G_GINT64_MODIFIER "x-%" G_GINT64_MODIFIER "x",
                         map->pid, map->start, map->end);
  g_autofree char *executable = g_strdup_printf ("/proc/%d/exe", map->pid);
  const Search search = { map, path, device, check, user_data };

  CapsymFile *file = open_link (&search, map_file, BY_MAP_FILES);
  if (file == NULL)
    file = open_link (&search, executable, BY_LINK);
  if (file == NULL)
    file = open_in_root_of (&search, map->pid, BY_OWN_PATH);
  if (file == NULL)
    file = open_by_descriptor (&search);
  if (file == NULL && parent_pid != 0)
    file = open_in_root_of (&search, parent_pid, BY_HOST_PATH);
  if (file == NULL)
    file = accept (&search, capsym_file_open (path, NULL), BY_HOST_PATH);
  if (file != NULL)
    {
      g_free (file->path);
      file->path = g_steal_pointer (&path);
    }
  return file;
}
