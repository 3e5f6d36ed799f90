/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "resolve/jit/capsym-jit-load-private.h"

#include "files/capsym-root-private.h"
#include "process/capsym-map-kind-private.h"
#include "resolve/jit/capsym-jit-read-private.h"

#include <fcntl.h>

typedef struct
{
  const CapsymFileLocator *file_locator;
  const CapsymProcess *process;
  CapsymJitTable *table;
  gboolean has_looked_for_perf_map;
  gboolean has_jitdump;
} JitLoader;

static void
refuse (JitLoader *loader, const char *message)
{
  if (loader->table->refusal == NULL)
    loader->table->refusal = g_string_chunk_insert (loader->table->names, message);
}

static void
add_file (JitLoader *loader, CapsymFile *file, gboolean is_jitdump, const GArray *growth)
{
  const gboolean has_same_clock = loader->file_locator->capture->origin.clock == NULL;
  g_autoptr (GError) error = NULL;

  if (is_jitdump ? capsym_jitdump_read (loader->table, file, has_same_clock, &error)
                 : capsym_perf_map_read (loader->table, file, growth, &error))
    return;
  g_prefix_error (&error, "%s: ", file->path);
  refuse (loader, error->message);
}

static void
add_held_files (JitLoader *loader)
{
  const CapsymJitFiles *files = loader->file_locator->store != NULL
                                    ? capsym_file_store_get_jit_files (loader->file_locator->store)
                                    : NULL;
  const GPtrArray *entries
      = files != NULL ? capsym_jit_files_get (files, loader->process->pid) : NULL;

  for (guint i = 0; entries != NULL && i < entries->len; i++)
    {
      const CapsymJitFile *entry = entries->pdata[i];
      if (entry->time < loader->process->from || entry->time > loader->process->until)
        continue;

      loader->has_looked_for_perf_map |= !entry->is_jitdump;
      loader->has_jitdump |= entry->is_jitdump;
      if (entry->file != NULL)
        add_file (loader, entry->file, entry->is_jitdump, entry->growth);
      if (entry->refusal != NULL)
        refuse (loader, entry->refusal);
    }
}

static gboolean
was_created_after (const CapsymFile *file, gint64 wall_ns)
{
  struct statx status;
  return statx (file->fd, "", AT_EMPTY_PATH, STATX_BTIME, &status) == 0
         && (status.stx_mask & STATX_BTIME)
         && status.stx_btime.tv_sec > wall_ns / CAPSYM_NS_PER_SECOND;
}

/* Returns whether there was such a file. */
static gboolean
add_perf_map_in (JitLoader *loader, const char *root, uid_t owner, gint64 since_wall_ns,
                 gint64 until_wall_ns)
{
  capsym_autofd int root_fd = capsym_root_open (root);
  capsym_autofd int folder_fd = root_fd >= 0 ? capsym_root_locate (root_fd, "/tmp") : -1;
  g_autoptr (GError) error = NULL;
  g_autoptr (CapsymFile) file
      = capsym_perf_map_open (folder_fd, loader->process->pid, owner, since_wall_ns, &error);

  if (file != NULL && was_created_after (file, until_wall_ns))
    return FALSE;
  if (file != NULL)
    add_file (loader, file, FALSE, NULL);
  else if (error->code != G_IO_ERROR_NOT_FOUND)
    refuse (loader, error->message);
  return file != NULL || error->code != G_IO_ERROR_NOT_FOUND;
}

static void
add_perf_map_from_disk (JitLoader *loader)
{
  const CapsymFileLocator *file_locator = loader->file_locator;
  const CapsymProcess *process = loader->process;
  const char *sysroot = file_locator->options->sysroot;

  /* The profiled user is not recorded, but is most likely the one who owns the capture. */
  const uid_t owner = geteuid () != 0 ? geteuid () : file_locator->capture->status.st_uid;

  /* Only the last program of a pid can have left the file as it is now. */
  if (process->until != G_MAXINT64)
    return;
  if ((sysroot != NULL && add_perf_map_in (loader, sysroot, owner, G_MININT64, G_MAXINT64))
      || !file_locator->is_this_boot)
    return;

  const gint64 slack_ns
      = file_locator->capture->origin.clock != NULL ? 2 * CAPSYM_NS_PER_SECOND : 0;
  const gint64 start_wall_ns
      = process->from == G_MININT64
            ? capsym_boot_wall_ns ()
            : capsym_file_locator_get_wall_time (file_locator, process->from);

  /* Once a process has ended, a later one may get its pid and write a map of its own. */
  const gint64 end_wall_ns
      = process->has_exited
            ? capsym_file_locator_get_wall_time (file_locator, file_locator->capture->end_time)
            : G_MAXINT64;
  add_perf_map_in (loader, "/", owner, capsym_time_add (start_wall_ns, -slack_ns),
                   capsym_time_add (end_wall_ns, slack_ns));
}

CapsymFile *
capsym_jit_open_jitdump (const CapsymFileLocator *file_locator, const CapsymMap *map)
{
  const char *sysroot = file_locator->options->sysroot;
  g_autofree char *path = capsym_map_dup_path (map);
  g_autoptr (CapsymFile) file = sysroot != NULL ? capsym_file_open_in (sysroot, path, NULL) : NULL;

  if (file == NULL && (file = capsym_file_open_in ("/", path, NULL)) != NULL
      && !(map->inode != 0 ? map->inode == file->status.st_ino : file_locator->is_this_boot))
    return NULL;
  return g_steal_pointer (&file);
}

static void
add_jitdump_from_disk (JitLoader *loader, const CapsymMap *map)
{
  g_autoptr (CapsymFile) file = capsym_jit_open_jitdump (loader->file_locator, map);

  if (file != NULL)
    add_file (loader, file, TRUE, NULL);
}

CapsymJitTable *
capsym_jit_load (const CapsymFileLocator *file_locator, const CapsymProcess *process)
{
  g_autoptr (CapsymJitTable) table = capsym_jit_table_new (!file_locator->options->demangle);
  JitLoader loader = { file_locator, process, table };

  add_held_files (&loader);
  if (!loader.has_looked_for_perf_map)
    add_perf_map_from_disk (&loader);
  for (guint i = 0; !loader.has_jitdump && i < process->maps->len; i++)
    if (capsym_map_get_kind (process->maps->pdata[i]) == CAPSYM_MAP_JITDUMP)
      add_jitdump_from_disk (&loader, process->maps->pdata[i]);
  if (table->symbols->len == 0 && table->refusal == NULL)
    return NULL;

  capsym_jit_table_finish (table);
  return g_steal_pointer (&table);
}
