/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "files/capsym-file-locator-private.h"

#include "base/capsym-text-private.h"
#include "files/capsym-debug-link-private.h"
#include "files/capsym-perf-cache-private.h"
#include "files/capsym-root-private.h"
#include "files/capsym-vdso-private.h"
#include "process/capsym-map-kind-private.h"

#include <fcntl.h>

static void
free_identity (gpointer data)
{
  CapsymFileIdentity *identity = data;
  g_free (identity->path);
  g_free (identity->build_id);
  g_array_unref (identity->host_paths);
  g_clear_pointer (&identity->debug_folders, g_array_unref);
  g_free (identity);
}

CapsymFileLocator *
capsym_file_locator_new (CapsymCapture *capture, const CapsymProcessTable *processes,
                         const CapsymSymbolOptions *options, CapsymFileStore *store,
                         gboolean is_live)
{
  CapsymFileLocator *self = g_new0 (CapsymFileLocator, 1);

  self->capture = capture;
  self->options = options;
  self->store = store;
  self->is_this_boot = is_live || capsym_origin_is_this_boot (&capture->origin);
  self->mounts = capsym_mounts_new (capture, processes);
  self->identities = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, free_identity);
  self->debug_index = capsym_debug_index_new (options->debug_dirs);
  self->kernel_modules = capsym_kernel_module_index_new (options, capture->origin.kernel_release);
  return self;
}

void
capsym_file_locator_free (CapsymFileLocator *self)
{
  g_hash_table_unref (self->identities);
  capsym_debug_index_free (self->debug_index);
  capsym_kernel_module_index_free (self->kernel_modules);
  capsym_mounts_free (self->mounts);
  g_free (self);
}

void
capsym_located_file_clear (CapsymLocatedFile *self)
{
  g_clear_pointer (&self->file, capsym_file_unref);
  g_clear_pointer (&self->problem_detail, g_free);
}

gint64
capsym_file_locator_get_wall_time (const CapsymFileLocator *self, gint64 time)
{
  const CapsymOrigin *origin = &self->capture->origin;
  const gint64 running_offset_ns = capsym_get_wall_offset_ns ();

  if (origin->exact_wall_offset_ns != 0)
    return capsym_time_add (time, (gint64)origin->exact_wall_offset_ns);
  if (!origin->has_wall_time)
    return G_MININT64;

  /* The capture's header has the wall time only to the second. This boot's clocks give the
   * fraction, unless they were set since. */
  const gint64 fraction_ns = capsym_time_between (origin->wall_offset_ns, running_offset_ns);
  const gboolean clocks_agree = self->is_this_boot && origin->clock == NULL && fraction_ns >= 0
                                && fraction_ns < CAPSYM_NS_PER_SECOND;
  return capsym_time_add (capsym_time_add (time, origin->wall_offset_ns),
                          clocks_agree ? fraction_ns : CAPSYM_NS_PER_SECOND);
}

static gint64
find_written_time (const CapsymFileIdentity *identity)
{
  for (guint i = 0; identity->build_id == NULL && i < identity->host_paths->len; i++)
    {
      const CapsymHostPath *path = &g_array_index (identity->host_paths, CapsymHostPath, i);
      g_autoptr (CapsymFile) file = capsym_file_open_in (path->root, path->inner, NULL);
      if (file != NULL && (identity->inode == 0 || identity->inode == file->status.st_ino))
        return capsym_timespec_ns (file->status.st_mtim);
    }
  return 0;
}

static char *
dup_key (const CapsymFileIdentity *identity)
{
  GString *key = g_string_new (NULL);

  g_string_printf (key, "%p %d %d %s\n%s", (void *)identity->held, identity->predates_file,
                   identity->is_compat_vdso, identity->build_id != NULL ? identity->build_id : "",
                   identity->path);
  if (identity->build_id == NULL)
    g_string_append_printf (key, "\n%" G_GUINT64_FORMAT " %d", identity->inode,
                            identity->is_contained);
  for (guint i = 0; identity->held == NULL && i < identity->host_paths->len; i++)
    {
      const CapsymHostPath *path = &g_array_index (identity->host_paths, CapsymHostPath, i);
      g_string_append_printf (key, "\n%s\n%s", path->root, path->inner);
    }
  return g_string_free (key, FALSE);
}

static const CapsymFileIdentity *
intern (CapsymFileLocator *self, const CapsymFileIdentity *wanted, const CapsymMap *map)
{
  g_autofree char *key = dup_key (wanted);
  CapsymFileIdentity *identity = g_hash_table_lookup (self->identities, key);

  if (identity == NULL)
    {
      identity = g_memdup2 (wanted, sizeof *wanted);
      identity->path = g_strdup (wanted->path);
      identity->build_id = g_strdup (wanted->build_id);
      identity->host_paths = g_array_ref (wanted->host_paths);
      if (identity->is_contained)
        identity->debug_folders = capsym_mounts_translate (self->mounts, map->pid, map->time,
                                                           capsym_debug_folder_for (identity->path),
                                                           &(gboolean){ FALSE });
      identity->written_wall_ns = find_written_time (identity);
      g_hash_table_insert (self->identities, g_steal_pointer (&key), identity);
    }
  return identity;
}

static const CapsymFileIdentity *
identify_vdso (CapsymFileLocator *self, const CapsymMap *map)
{
  g_autoptr (GArray) no_paths = g_array_new (FALSE, FALSE, sizeof (CapsymHostPath));
  const CapsymFileIdentity wanted = { .path = (char *)map->path,
                                      .build_id = (char *)map->build_id,
                                      .host_paths = no_paths,
                                      .is_vdso = TRUE,
                                      .is_compat_vdso = capsym_vdso_is_compat (map) };

  return intern (self, &wanted, map);
}

static gboolean
is_mapped_file (const CapsymFileLocator *self, const CapsymMap *map, const char *path)
{
  const char *sysroot = self->options->sysroot;
  g_autoptr (GArray) paths
      = capsym_mounts_translate (self->mounts, map->pid, map->time, path, &(gboolean){ FALSE });

  if (sysroot != NULL)
    g_array_append_vals (paths, &(CapsymHostPath){ g_strdup (sysroot), g_strdup (path) }, 1);
  for (guint i = 0; i < paths->len; i++)
    {
      const CapsymHostPath *place = &g_array_index (paths, CapsymHostPath, i);
      g_autoptr (CapsymFile) file = capsym_file_open_in (place->root, place->inner, NULL);
      g_autofree char *build_id
          = file != NULL && map->build_id != NULL ? capsym_file_dup_build_id (file) : NULL;

      if (file != NULL
          && (map->build_id != NULL ? capsym_build_id_matches (map->build_id, build_id)
                                    : map->inode == file->status.st_ino))
        return TRUE;
    }
  return FALSE;
}

/* /proc writes a line feed as \012, and the kernel adds “ (deleted)”. A real name may have either.
 */
static char *
dup_real_path (const CapsymFileLocator *self, const CapsymMap *map)
{
  g_autofree char *usual = capsym_map_dup_path (map);
  const char *const spellings[] = { usual, map->path };
  const gboolean is_plain = g_str_equal (usual, map->path) && strstr (usual, "\\012") == NULL;

  for (gsize i = 0; !is_plain && i < 2 * G_N_ELEMENTS (spellings); i++)
    {
      g_autoptr (GString) path = g_string_new (spellings[i / 2]);

      if ((i % 2 == 0 || g_string_replace (path, "\\012", "\n", 0) > 0)
          && is_mapped_file (self, map, path->str))
        return g_strdup (path->str);
    }
  return g_steal_pointer (&usual);
}

const CapsymFileIdentity *
capsym_file_locator_identify (CapsymFileLocator *self, const CapsymMap *map)
{
  if (g_str_equal (map->path, CAPSYM_VDSO_PATH))
    return identify_vdso (self, map);

  g_autofree char *path = dup_real_path (self, map);
  CapsymFileIdentity wanted
      = { .path = path, .build_id = (char *)map->build_id, .inode = map->inode };
  g_autoptr (GArray) host_paths
      = capsym_mounts_translate (self->mounts, map->pid, map->time, path, &wanted.is_contained);

  wanted.host_paths = host_paths;
  wanted.held = self->store != NULL ? capsym_file_store_find (self->store, map) : NULL;
  const CapsymFileIdentity *identity = intern (self, &wanted, map);

  /* A file that was rebuilt during the recording is right for the later maps only. */
  wanted.predates_file = identity->held == NULL && identity->written_wall_ns != 0
                         && identity->written_wall_ns > capsym_file_locator_get_wall_time (
                                self, MAX (map->time, self->capture->begin_time));
  return wanted.predates_file ? intern (self, &wanted, map) : identity;
}

typedef enum
{
  IN_SYSROOT,
  ON_HOST,
  ON_HOST_OUTSIDE_CONTAINER
} CandidateOrigin;

typedef struct
{
  const CapsymFileLocator *file_locator;
  const CapsymFileIdentity *identity;
  CapsymLocatedFile *found;
} Search;

/* Keeps only the first reason, since paths are tried likeliest first. Always returns NULL. */
static const char *
refuse (const Search *search, CapsymProblem problem, const char *detail)
{
  if (search->found->problem == CAPSYM_PROBLEM_FILE_MISSING)
    {
      search->found->problem = problem;
      search->found->problem_detail = g_strdup (detail);
    }
  return NULL;
}

/* The change time (ctime) reveals a copy that restored the modification time. But making or
 * removing a hard link sets it too, and perf links every binary that it sees into its cache. */
static gboolean
has_changed_since (const CapsymFile *file, gint64 wall_ns)
{
  struct statx status;

  if (capsym_timespec_ns (file->status.st_ctim) <= wall_ns)
    return FALSE;
  if ((file->status.st_nlink < 2 && !capsym_file_is_packaged (file))
      || statx (file->fd, "", AT_EMPTY_PATH, STATX_BTIME, &status) != 0
      || !(status.stx_mask & STATX_BTIME))
    return TRUE;
  return MAX (capsym_timespec_ns (file->status.st_mtim),
              status.stx_btime.tv_sec * CAPSYM_NS_PER_SECOND + status.stx_btime.tv_nsec)
         > wall_ns;
}

/* Returns why @file is the right one, or NULL. */
static const char *
verify (const Search *search, CapsymFile *file, CandidateOrigin origin)
{
  const CapsymFileIdentity *identity = search->identity;
  const CapsymFileLocator *file_locator = search->file_locator;

  if (identity->build_id != NULL)
    {
      g_autoptr (GError) error = NULL;
      g_autoptr (CapsymElf) elf = capsym_elf_open (file, &error);
      if (elf == NULL)
        return refuse (search, CAPSYM_PROBLEM_BAD_ELF, error->message);

      g_autofree char *build_id = capsym_elf_dup_build_id (elf);
      return capsym_build_id_matches (identity->build_id, build_id)
                 ? CAPSYM_VERIFIED_BUILD_ID
                 : refuse (search, CAPSYM_PROBLEM_FILE_DIFFERS, N_ ("its build id differs"));
    }
  if (origin == IN_SYSROOT)
    return CAPSYM_VERIFIED_SYSROOT;

  if (identity->inode != 0 && identity->inode != file->status.st_ino)
    return refuse (search, CAPSYM_PROBLEM_FILE_DIFFERS, N_ ("its inode differs"));
  if (!file_locator->capture->origin.has_wall_time
      || (identity->inode == 0
          && (!file_locator->is_this_boot || origin == ON_HOST_OUTSIDE_CONTAINER)))
    return refuse (search, CAPSYM_PROBLEM_FILE_UNVERIFIED, NULL);
  if (identity->predates_file
      || has_changed_since (
          file, capsym_file_locator_get_wall_time (file_locator, file_locator->capture->end_time)))
    return refuse (search, CAPSYM_PROBLEM_FILE_DIFFERS, N_ ("it has changed since"));
  return identity->inode != 0 ? CAPSYM_VERIFIED_INODE : CAPSYM_VERIFIED_BOOT;
}

static gboolean
try_path (const Search *search, const char *root, const char *path, CandidateOrigin origin)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (CapsymFile) file = capsym_file_open_in (root, path, &error);

  if (file == NULL)
    {
      if (error->code != G_IO_ERROR_NOT_FOUND && error->code != G_IO_ERROR_NOT_DIRECTORY)
        refuse (search, CAPSYM_PROBLEM_FILE_UNREADABLE, error->message);
      return FALSE;
    }
  search->found->verified = verify (search, file, origin);
  if (search->found->verified != NULL)
    search->found->file = g_steal_pointer (&file);
  return search->found->file != NULL;
}

static gboolean
try_sysroot (const Search *search, const char *sysroot)
{
  const GArray *paths = search->identity->host_paths;

  /* A sysroot is tried as a copy of the files that the process saw, then of its host's. */
  if (!(search->identity->is_contained && g_str_equal (sysroot, "/"))
      && try_path (search, sysroot, search->identity->path, IN_SYSROOT))
    return TRUE;
  for (guint i = 0; i < paths->len; i++)
    {
      const CapsymHostPath *path = &g_array_index (paths, CapsymHostPath, i);
      g_autofree char *joined = g_build_filename (path->root, path->inner, NULL);
      if (try_path (search, sysroot, joined, IN_SYSROOT))
        return TRUE;
    }
  return FALSE;
}

static gboolean
try_host (const Search *search)
{
  const CapsymFileIdentity *identity = search->identity;

  for (guint i = 0; i < identity->host_paths->len; i++)
    {
      const CapsymHostPath *path = &g_array_index (identity->host_paths, CapsymHostPath, i);
      const gboolean is_literal = i + 1 == identity->host_paths->len;
      if (try_path (search, path->root, path->inner,
                    is_literal && identity->is_contained ? ON_HOST_OUTSIDE_CONTAINER : ON_HOST))
        return TRUE;

      /* Without a build id or an inode, the file in an overlay's lower layer would be accepted in
       * place of one that has changed in the upper layer. */
      if (identity->build_id == NULL && identity->inode == 0
          && search->found->problem != CAPSYM_PROBLEM_FILE_MISSING)
        break;
    }
  return FALSE;
}

/* perf keeps a copy of each binary that it has seen, by build id. */
static gboolean
try_perf_cache (const Search *search)
{
  g_autofree char *entry = capsym_perf_cache_dup_entry (search->identity->build_id);
  if (entry == NULL)
    return FALSE;

  g_autofree char *binary
      = g_build_filename (entry, search->identity->is_vdso ? "vdso" : "elf", NULL);

  return try_path (search, "/", binary, ON_HOST)
         || (g_file_test (entry, G_FILE_TEST_IS_REGULAR) && try_path (search, "/", entry, ON_HOST));
}

static gboolean
try_held (const Search *search)
{
  CapsymHeldFile *held = search->identity->held;

  search->found->file = held != NULL ? capsym_held_file_open (held) : NULL;
  search->found->verified = search->found->file != NULL ? CAPSYM_VERIFIED_HELD : NULL;
  return search->found->file != NULL;
}

static gboolean
try_running_vdso (const Search *search)
{
  const CapsymFileLocator *self = search->file_locator;
  const char *recorded_id = search->identity->build_id;
  g_autoptr (CapsymFile) file = NULL;

  if (!search->identity->is_compat_vdso)
    file = capsym_vdso_read_own ();
  else if (self->store != NULL)
    file = capsym_file_store_dup_compat_vdso (self->store);

  g_autofree char *build_id = file != NULL ? capsym_file_dup_build_id (file) : NULL;
  if (file == NULL && self->is_this_boot)
    refuse (search, CAPSYM_PROBLEM_NO_FILE,
            N_ ("a 32-bit vdso can be read only while its process runs"));
  else if (file == NULL
           || !(recorded_id != NULL ? capsym_build_id_matches (recorded_id, build_id)
                                    : self->is_this_boot))
    refuse (search, CAPSYM_PROBLEM_OTHER_VDSO, NULL);
  else
    {
      search->found->verified
          = recorded_id != NULL ? CAPSYM_VERIFIED_BUILD_ID : CAPSYM_VERIFIED_BOOT;
      search->found->file = g_steal_pointer (&file);
    }
  return search->found->file != NULL;
}

static gboolean
try_paths (const Search *search)
{
  const char *sysroot = search->file_locator->options->sysroot;
  const gboolean has_build_id = search->identity->build_id != NULL;

  /* A vdso has no path of its own, so only a build id can tie a copy of it to the recording. */
  if (search->identity->is_vdso && !has_build_id)
    return FALSE;
  return (sysroot != NULL && try_sysroot (search, sysroot)) || try_host (search)
         || (has_build_id && try_perf_cache (search));
}

void
capsym_file_locator_open (const CapsymFileLocator *self, const CapsymFileIdentity *identity,
                          CapsymLocatedFile *found)
{
  const Search search = { self, identity, found };

  *found = (CapsymLocatedFile){ .problem = CAPSYM_PROBLEM_FILE_MISSING };
  if ((identity->is_vdso ? try_running_vdso (&search) : try_held (&search)) || try_paths (&search))
    {
      found->problem = CAPSYM_PROBLEM_NONE;
      g_clear_pointer (&found->problem_detail, g_free);
    }
}
