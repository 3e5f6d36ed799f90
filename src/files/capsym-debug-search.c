/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "files/capsym-debug-search-private.h"

#include "base/capsym-io-private.h"
#include "base/capsym-text-private.h"
#include "files/capsym-download-private.h"
#include "files/capsym-root-private.h"

typedef struct
{
  const CapsymDebugScope *scope;
  const CapsymDebugLink *link;
  CapsymCandidateFunc func;
  gpointer user_data;
} Search;

/* Takes @file, which may be NULL. */
static gboolean
offer (const Search *search, CapsymFile *file)
{
  g_autoptr (CapsymFile) taken = file;
  return taken != NULL && search->func (taken, search->user_data);
}

static gboolean
try_held (const Search *search)
{
  const CapsymFileIdentity *identity = search->scope->identity;
  CapsymHeldFile *held;

  for (guint i = 0; identity != NULL && identity->held != NULL
                    && (held = capsym_held_file_get_debug_file (identity->held, i)) != NULL;
       i++)
    {
      g_autoptr (CapsymFile) file = capsym_held_file_open (held);

      /* There may be many `.dwo` files, and each is slow to check. */
      if (file != NULL
          && (!g_str_has_suffix (file->path, ".dwo")
              || (search->link->name != NULL
                  && g_str_has_suffix (search->link->name, capsym_path_get_name (file->path))))
          && offer (search, g_steal_pointer (&file)))
        return TRUE;
    }
  return FALSE;
}

static gboolean
try_inside (const Search *search, const char *root, const char *folder, const GPtrArray *paths)
{
  for (guint i = 0; i < paths->len; i++)
    {
      g_autofree char *path = g_build_filename (folder, paths->pdata[i], NULL);
      if (offer (search, capsym_file_open_in (root, path, NULL)))
        return TRUE;
    }
  return FALSE;
}

/* The module's own path is tried too, since a sysroot or a container may have it unstripped. */
static gboolean
try_root (const Search *search, const char *root, const char *owner)
{
  g_autoptr (GPtrArray) paths = capsym_debug_link_list_in_root (search->link, owner);
  if (!g_str_equal (root, "/"))
    g_ptr_array_add (paths, g_strdup (owner));
  return try_inside (search, root, "/", paths);
}

static gboolean
try_container (const Search *search)
{
  const CapsymFileIdentity *identity = search->scope->identity;
  if (identity == NULL || identity->debug_folders == NULL)
    return FALSE;

  g_autoptr (GPtrArray) paths = capsym_debug_link_list_in_folder (search->link, identity->path);
  for (guint i = 0; i < identity->host_paths->len; i++)
    {
      const CapsymHostPath *path = &g_array_index (identity->host_paths, CapsymHostPath, i);
      if (try_root (search, path->root, path->inner))
        return TRUE;
    }
  for (guint i = 0; i < identity->debug_folders->len; i++)
    {
      const CapsymHostPath *folder = &g_array_index (identity->debug_folders, CapsymHostPath, i);
      if (try_inside (search, folder->root, folder->inner, paths))
        return TRUE;
    }
  return FALSE;
}

static gboolean
try_beside (const Search *search, const CapsymFile *linking)
{
  g_autofree char *real_path = linking != NULL ? realpath (linking->path, NULL) : NULL;
  return real_path != NULL && !g_str_equal (real_path, search->scope->path)
         && try_root (search, "/", real_path);
}

/* Tries first those of @paths that end in the module's own folder, such as DIR/usr/lib/NAME. */
static gboolean
try_listed (const Search *search, const GPtrArray *paths)
{
  g_autofree char *own_folder = g_path_get_dirname (search->scope->path);

  for (int wants_own_folder = TRUE; paths != NULL && wants_own_folder >= FALSE; wants_own_folder--)
    for (guint i = 0; i < paths->len; i++)
      {
        g_autofree char *folder = g_path_get_dirname (paths->pdata[i]);
        if (g_str_has_suffix (folder, own_folder) == wants_own_folder
            && offer (search, capsym_file_open (paths->pdata[i], NULL)))
          return TRUE;
      }
  return FALSE;
}

static gboolean
try_debug_dirs (const Search *search)
{
  const CapsymDebugScope *scope = search->scope;
  const CapsymDebugLink *link = search->link;
  const char *own_name = capsym_path_get_name (scope->path);
  g_autofree char *usual_name = g_strconcat (own_name, ".debug", NULL);
  const char *const names[]
      = { link->name != NULL ? capsym_path_get_name (link->name) : "", usual_name, own_name };
  g_autoptr (GPtrArray) paths = capsym_debug_link_list_in_folder (link, scope->path);

  for (gsize i = 0; i < G_N_ELEMENTS (names); i++)
    if (try_listed (search, capsym_debug_index_find_name (scope->index, names[i])))
      return TRUE;

  /* Paths are also tried directly, since the index does not follow links to folders. */
  for (char **folder = scope->options->debug_dirs; folder != NULL && *folder != NULL; folder++)
    {
      g_autofree char *absolute = g_canonicalize_filename (*folder, NULL);
      if (try_inside (search, "/", absolute, paths))
        return TRUE;
    }
  return FALSE;
}

gboolean
capsym_debug_search (const CapsymDebugScope *scope, const CapsymDebugLink *link,
                     const CapsymFile *linking, CapsymCandidateFunc func, gpointer user_data)
{
  const Search search = { scope, link, func, user_data };
  const char *sysroot = scope->options->sysroot;

  return try_held (&search) || try_debug_dirs (&search)
         || (sysroot != NULL && try_root (&search, sysroot, scope->path)) || try_container (&search)
         || try_root (&search, "/", scope->path) || try_beside (&search, linking)
         || (link->build_id != NULL
             && try_listed (&search,
                            capsym_debug_index_find_build_id (scope->index, link->build_id)));
}

typedef struct
{
  const CapsymDebugLink *link;
  const CapsymElf *code;
  CapsymElf *best;
  CapsymDebugMiss *miss;
} Selection;

static gboolean
has_build_id (const CapsymElf *elf, const char *wanted)
{
  g_autofree char *build_id = capsym_elf_dup_build_id (elf);
  return capsym_build_id_matches (wanted, build_id);
}

/* Stripping changes no section of code. */
static gboolean
has_same_code (const CapsymElf *elf, const CapsymElf *code)
{
  const CapsymSection *section;
  gboolean has_compared = FALSE;

  for (guint i = 1; (section = capsym_elf_get_section (code, i)) != NULL; i++)
    if (section->header.sh_flags & SHF_EXECINSTR)
      {
        const CapsymSection *other = capsym_elf_find_section (elf, section->name);
        if (other == NULL || other->header.sh_addr != section->header.sh_addr
            || other->header.sh_size != section->header.sh_size)
          return FALSE;

        g_autoptr (GBytes) ours = capsym_elf_read_section (code, section);
        g_autoptr (GBytes) theirs = capsym_elf_read_section (elf, other);
        if (ours == NULL || theirs == NULL || !g_bytes_equal (ours, theirs))
          return FALSE;
        has_compared = TRUE;
      }
  return has_compared;
}

static gboolean
is_debug_file (const Selection *selection, const CapsymElf *elf)
{
  g_autofree char *build_id = capsym_elf_dup_build_id (elf);

  if (selection->link->build_id != NULL && build_id != NULL)
    return capsym_build_id_matches (selection->link->build_id, build_id);
  return selection->code != NULL
         && (has_same_code (elf, selection->code)
             || capsym_debug_link_checksum_matches (selection->link, elf->file));
}

static gboolean
is_own_file (const Selection *selection, const CapsymFile *file)
{
  return selection->code != NULL
         && capsym_is_same_file (&selection->code->file->status, &file->status);
}

/* Always returns FALSE. */
static gboolean
pass_over (const Selection *selection, const CapsymFile *file, CapsymProblem problem)
{
  if (selection->miss->path == NULL)
    *selection->miss = (CapsymDebugMiss){ problem, g_strdup (file->path) };
  return FALSE;
}

static gboolean
consider_debug_file (CapsymFile *file, gpointer data)
{
  Selection *selection = data;
  if (is_own_file (selection, file))
    return FALSE;

  g_autoptr (CapsymElf) elf = capsym_elf_open (file, NULL);
  if (elf != NULL ? capsym_elf_is_cut_short (elf) : g_str_has_suffix (file->path, ".debug"))
    return pass_over (selection, file, CAPSYM_PROBLEM_DEBUG_FILE_DAMAGED);
  if (elf == NULL)
    return FALSE;

  const gboolean has_dwarf = capsym_elf_has_dwarf (elf);
  const gboolean has_symbols = capsym_elf_find_section_of_type (elf, SHT_SYMTAB) != NULL;
  if (!has_dwarf && (selection->best != NULL || !has_symbols))
    return FALSE;
  if (!is_debug_file (selection, elf))
    return has_symbols && pass_over (selection, file, CAPSYM_PROBLEM_DEBUG_FILE_DIFFERS);
  g_clear_pointer (&selection->best, capsym_elf_free);
  selection->best = g_steal_pointer (&elf);
  return has_dwarf;
}

CapsymElf *
capsym_debug_find_file (const CapsymDebugScope *scope, const CapsymElf *code, const char *build_id,
                        CapsymDebugMiss *miss)
{
  g_auto (CapsymDebugLink) link = { 0 };
  Selection selection = { &link, code, .miss = miss };

  g_clear_pointer (&miss->path, g_free);
  if (code != NULL)
    capsym_debug_link_init (&link, code);
  else
    link.build_id = g_strdup (build_id);
  capsym_debug_search (scope, &link, code != NULL ? code->file : NULL, consider_debug_file,
                       &selection);
  return selection.best;
}

static gboolean
consider_code (CapsymFile *file, gpointer data)
{
  Selection *selection = data;
  g_autoptr (CapsymElf) elf = capsym_elf_open (file, NULL);

  if (elf != NULL && capsym_elf_has_code (elf) && !capsym_elf_is_cut_short (elf)
      && has_build_id (elf, selection->link->build_id))
    selection->best = g_steal_pointer (&elf);
  return selection->best != NULL;
}

CapsymElf *
capsym_debug_find_code (const CapsymDebugScope *scope, const char *build_id)
{
  g_auto (CapsymDebugLink) link = { .build_id = g_strdup (build_id) };
  Selection selection = { &link };

  capsym_debug_search (scope, &link, NULL, consider_code, &selection);
  return selection.best;
}

static gboolean
consider_shared (CapsymFile *file, gpointer data)
{
  Selection *selection = data;
  g_autoptr (CapsymElf) elf = capsym_elf_open (file, NULL);

  if (elf != NULL && capsym_debug_link_is_shared_file (selection->link, elf))
    selection->best = g_steal_pointer (&elf);
  return selection->best != NULL;
}

CapsymElf *
capsym_debug_find_shared (const CapsymDebugScope *scope, const CapsymDebugLink *link,
                          const CapsymFile *linking)
{
  Selection selection = { link };
  capsym_debug_search (scope, link, linking, consider_shared, &selection);
  return selection.best != NULL
             ? selection.best
             : capsym_download (scope, CAPSYM_DOWNLOAD_DEBUG_FILE, link->build_id);
}
