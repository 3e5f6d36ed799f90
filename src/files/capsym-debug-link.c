/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "files/capsym-debug-link-private.h"

#include "base/capsym-text-private.h"
#include "files/capsym-root-private.h"
#include "files/capsym-split-paths-private.h"

#include <zlib.h>

#define BLOCK_SIZE 65536

void
capsym_debug_link_clear (CapsymDebugLink *self)
{
  g_clear_pointer (&self->name, g_free);
  g_clear_pointer (&self->build_id, g_free);
}

void
capsym_debug_link_init (CapsymDebugLink *self, const CapsymElf *elf)
{
  g_autoptr (GBytes) bytes
      = capsym_elf_read_section (elf, capsym_elf_find_section (elf, ".gnu_debuglink"));
  CapsymCursor cursor = capsym_elf_cursor (elf, bytes);
  const char *name = capsym_cursor_string (&cursor);

  capsym_cursor_take (&cursor, 3 - strlen (name) % 4);
  *self = (CapsymDebugLink){ NULL, capsym_elf_dup_build_id (elf), capsym_cursor_u32 (&cursor) };
  if (!cursor.overrun && *name != '\0' && strchr (name, '/') == NULL)
    self->name = g_strdup (name);
}

/* `.debug_sup` is DWARF 5's form of `.gnu_debugaltlink`, and the shared file has one too. */
static gboolean
read_shared_link (CapsymDebugLink *self, const CapsymElf *elf, gboolean of_shared_file)
{
  const CapsymSection *standard = capsym_elf_find_section (elf, ".debug_sup");
  g_autoptr (GBytes) bytes = capsym_elf_read_section (
      elf, standard != NULL || of_shared_file ? standard
                                              : capsym_elf_find_section (elf, ".gnu_debugaltlink"));
  CapsymCursor cursor = capsym_elf_cursor (elf, bytes);

  *self = (CapsymDebugLink){ 0 };
  if (standard != NULL
      && (capsym_cursor_u16 (&cursor) != 5 || capsym_cursor_u8 (&cursor) != of_shared_file))
    return FALSE;

  const char *name = capsym_cursor_string (&cursor);
  const gsize id_size = standard != NULL ? capsym_cursor_u8 (&cursor) : MIN (cursor.left, 128);
  const guint8 *id = capsym_cursor_take (&cursor, id_size);
  if (cursor.overrun || id_size == 0)
    return FALSE;
  *self = (CapsymDebugLink){ *name != '\0' ? g_strdup (name) : NULL,
                             capsym_text_dup_hex (id, id_size) };
  return TRUE;
}

gboolean
capsym_debug_link_init_shared (CapsymDebugLink *self, const CapsymElf *elf)
{
  return read_shared_link (self, elf, FALSE);
}

gboolean
capsym_debug_link_is_shared_file (const CapsymDebugLink *self, const CapsymElf *candidate)
{
  g_auto (CapsymDebugLink) own = { 0 };

  if (!read_shared_link (&own, candidate, TRUE))
    own.build_id = capsym_elf_dup_build_id (candidate);
  return g_strcmp0 (self->build_id, own.build_id) == 0;
}

gboolean
capsym_debug_link_checksum_matches (const CapsymDebugLink *self, const CapsymFile *file)
{
  uLong sum = 0;

  if (self->name == NULL || file->size > CAPSYM_MAX_DWARF_SIZE)
    return FALSE;
  for (guint64 offset = 0; offset < file->size; offset += BLOCK_SIZE)
    {
      guint8 block[BLOCK_SIZE];
      const gsize size = MIN (file->size - offset, BLOCK_SIZE);
      if (!capsym_file_read (file, offset, block, size))
        return FALSE;
      sum = crc32 (sum, block, size);
    }
  return sum == self->checksum;
}

const char *
capsym_debug_folder_for (const char *path)
{
  /* A Flatpak application has its own folder of debug files. */
  return g_str_has_prefix (path, "/app/") ? "/app/lib/debug" : "/usr/lib/debug";
}

GPtrArray *
capsym_debug_link_list_in_folder (const CapsymDebugLink *self, const char *owner)
{
  GPtrArray *paths = g_ptr_array_new_with_free_func (g_free);
  g_autofree char *folder = g_path_get_dirname (owner);
  const char *prefix = capsym_debug_folder_for (owner);

  if (self->name != NULL && g_str_has_prefix (self->name, prefix))
    g_ptr_array_add (paths, g_strdup (self->name + strlen (prefix)));
  else if (self->name != NULL && *self->name != '/')
    {
      g_ptr_array_add (paths, g_build_filename (folder, self->name, NULL));

      /* Flatpak leaves the prefix out, and so do packages from before /lib moved to /usr/lib. */
      if (g_str_has_prefix (folder, "/usr/") || g_str_has_prefix (folder, "/app/"))
        g_ptr_array_add (paths, g_build_filename (folder + strlen ("/usr"), self->name, NULL));
    }
  if (self->build_id != NULL && strlen (self->build_id) > 2)
    g_ptr_array_add (
        paths, g_strdup_printf ("/.build-id/%.2s/%s.debug", self->build_id, self->build_id + 2));
  return paths;
}

GPtrArray *
capsym_debug_link_list_in_root (const CapsymDebugLink *self, const char *owner)
{
  GPtrArray *paths = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GPtrArray) in_folder = capsym_debug_link_list_in_folder (self, owner);
  g_autofree char *folder = g_path_get_dirname (owner);

  if (self->name != NULL)
    {
      const char *base_name = capsym_path_get_name (self->name);
      if (base_name != self->name)
        g_ptr_array_add (paths,
                         g_build_filename (*self->name == '/' ? "/" : folder, self->name, NULL));
      g_ptr_array_add (paths, g_build_filename (folder, base_name, NULL));
      g_ptr_array_add (paths, g_build_filename (folder, ".debug", base_name, NULL));
    }
  for (guint i = 0; i < in_folder->len; i++)
    g_ptr_array_add (paths,
                     g_build_filename (capsym_debug_folder_for (owner), in_folder->pdata[i], NULL));
  return paths;
}

static CapsymElf *
open_elf (int root_fd, const char *path)
{
  g_autoptr (CapsymFile) file = capsym_root_open_file (root_fd, path, NULL);
  return file != NULL ? capsym_elf_open (file, NULL) : NULL;
}

static void
follow_shared_link (const CapsymElf *elf, int root_fd, CapsymCandidateFunc func, gpointer user_data)
{
  g_auto (CapsymDebugLink) link = { 0 };
  if (!capsym_debug_link_init_shared (&link, elf))
    return;

  g_autoptr (GPtrArray) paths = capsym_debug_link_list_in_root (&link, elf->file->path);
  for (guint i = 0; i < paths->len; i++)
    {
      g_autoptr (CapsymElf) shared = open_elf (root_fd, paths->pdata[i]);
      if (shared != NULL && capsym_debug_link_is_shared_file (&link, shared))
        {
          func (shared->file, user_data);
          return;
        }
    }
}

static void
follow_split_links (const CapsymElf *elf, const char *owner, int root_fd, CapsymWorkerPool *workers,
                    CapsymCandidateFunc func, gpointer user_data)
{
  g_autoptr (GPtrArray) paths = capsym_elf_list_split_paths (elf, workers);

  if (paths->len > 0)
    g_ptr_array_insert (paths, 0, g_strconcat (owner, ".dwp", NULL));
  for (guint i = 0; i < MIN (paths->len, CAPSYM_MAX_HELD_SPLIT_FILES); i++)
    {
      g_autoptr (CapsymElf) split = open_elf (root_fd, paths->pdata[i]);
      if (split != NULL && capsym_elf_find_debug_section (split, "info.dwo") != NULL)
        func (split->file, user_data);
    }
}

void
capsym_debug_link_follow_all (CapsymFile *file, int root_fd, CapsymWorkerPool *workers,
                              CapsymCandidateFunc func, gpointer user_data)
{
  g_autoptr (CapsymElf) elf = capsym_elf_open (file, NULL);
  g_auto (CapsymDebugLink) link = { 0 };
  if (elf == NULL)
    return;

  capsym_debug_link_init (&link, elf);
  g_autoptr (GPtrArray) paths = capsym_debug_link_list_in_root (&link, file->path);
  for (guint i = 0; i < paths->len; i++)
    {
      g_autoptr (CapsymElf) debug = open_elf (root_fd, paths->pdata[i]);
      if (debug != NULL)
        {
          func (debug->file, user_data);
          follow_shared_link (debug, root_fd, func, user_data);
          follow_split_links (debug, file->path, root_fd, workers, func, user_data);
        }
    }
  follow_shared_link (elf, root_fd, func, user_data);
  follow_split_links (elf, file->path, root_fd, workers, func, user_data);
}
