/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "resolve/embed/capsym-source-search-private.h"

#include "base/capsym-clause-private.h"
#include "base/capsym-text-private.h"
#include "capture/capsym-note-private.h"
#include "files/capsym-download-private.h"
#include "resolve/embed/capsym-source-access-private.h"
#include "resolve/embed/capsym-source-checksums-private.h"

struct _CapsymSourceSearch
{
  const CapsymEmbedModule *module;
  const CapsymFileLocator *locator;
  GArray *users;         /* uid_t: each must be able to read a file */
  gint64 built_wall_ns;  /* a newer file may have changed; G_MININT64 if that is not known */
  GHashTable *checksums; /* once they are needed */
  GHashTable *texts;     /* NULL for a path that was not found */
};

static void
add_user (CapsymSourceSearch *self, uid_t user)
{
  for (guint i = 0; i < self->users->len; i++)
    if (g_array_index (self->users, uid_t, i) == user)
      return;
  g_array_append_val (self->users, user);
}

static uid_t
find_process_user (const CapsymCapture *capture, gint32 pid)
{
  uid_t user = CAPSYM_UNKNOWN_USER;

  for (guint i = 0; i < capture->side_band->len; i++)
    {
      const CapsymFrame *frame = &g_array_index (capture->side_band, CapsymFrame, i);

      if (frame->pid != pid || !capsym_note_is (frame, CAPSYM_NOTE_USER))
        continue;

      const uid_t noted = (uid_t)capsym_note_get_number (frame, "uid");

      if (user != CAPSYM_UNKNOWN_USER && user != noted)
        return CAPSYM_UNKNOWN_USER;
      user = noted;
    }
  return user;
}

/* A script's path comes from its process. Only a recording that has just ended is believed about
 * that process's user. In any other, the capture's owner could have written anything. */
static void
add_script_users (CapsymSourceSearch *self)
{
  const CapsymCapture *capture = self->locator->capture;
  const GArray *mappings = self->module->mappings;

  if (!self->module->is_live && capture->status.st_uid == 0)
    add_user (self, CAPSYM_UNKNOWN_USER);
  for (guint i = 0; self->module->is_live && i < mappings->len; i++)
    {
      const CapsymMapping *mapping = &g_array_index (mappings, CapsymMapping, i);

      if (i == 0 || mapping[-1].pid != mapping->pid)
        add_user (self, find_process_user (capture, mapping->pid));
    }
}

/* A recording reads copies of files, so the originals' status is in the held files. */
static void
describe_program (CapsymSourceSearch *self)
{
  const CapsymModuleFiles *files = &self->module->files;
  CapsymHeldFile *held = files->scope.identity->held, *debug;
  const struct stat *status = held != NULL ? &held->status : &files->code->file->status;

  self->built_wall_ns = capsym_timespec_ns (status->st_mtim);
  add_user (self, status->st_uid);
  if (files->debug != NULL)
    add_user (self, files->debug->file->status.st_uid);
  for (guint i = 0; held != NULL && (debug = capsym_held_file_get_debug_file (held, i)) != NULL;
       i++)
    add_user (self, debug->status.st_uid);

  /* A container's root is not this machine's. */
  if (files->scope.identity->is_contained)
    add_user (self, CAPSYM_UNKNOWN_USER);
}

CapsymSourceSearch *
capsym_source_search_new (const CapsymEmbedModule *module)
{
  CapsymSourceSearch *self = g_new (CapsymSourceSearch, 1);
  const CapsymFileLocator *locator = module->jobs->inputs->file_locator;

  *self = (CapsymSourceSearch){ module, locator, g_array_new (FALSE, FALSE, sizeof (uid_t)),
                                capsym_file_locator_get_wall_time (locator,
                                                                   locator->capture->begin_time),
                                .texts = capsym_source_texts_new () };
  add_user (self, locator->capture->status.st_uid);
  if (module->whole != NULL)
    describe_program (self);
  else
    add_script_users (self);
  return self;
}

void
capsym_source_search_free (CapsymSourceSearch *self)
{
  g_array_unref (self->users);
  g_clear_pointer (&self->checksums, g_hash_table_unref);
  g_hash_table_unref (self->texts);
  g_free (self);
}

/* Opens @path as the module's process saw it. */
static CapsymFile *
open_local (const CapsymSourceSearch *self, const char *path, GError **error)
{
  const char *sysroot = self->locator->options->sysroot;
  const CapsymMapping *mapping = &g_array_index (self->module->mappings, CapsymMapping, 0);
  gboolean is_contained = FALSE;
  g_autoptr (GArray) paths = capsym_mounts_translate (self->locator->mounts, mapping->pid,
                                                      mapping->span.until, path, &is_contained);
  CapsymFile *file
      = sysroot != NULL ? capsym_source_open (sysroot, path, self->users, error) : NULL;

  /* Nothing ties this machine's script of that name to another machine's. */
  if (self->module->whole == NULL && !self->locator->is_this_boot)
    return file;
  for (guint i = 0; file == NULL && *error == NULL && i + is_contained < paths->len; i++)
    {
      const CapsymHostPath *host = &g_array_index (paths, CapsymHostPath, i);

      file = capsym_source_open (host->root, host->inner, self->users, error);
    }
  return file;
}

static GBytes *
read_text (const CapsymFile *file)
{
  return file != NULL && file->size <= CAPSYM_MAX_SOURCE_FILE_SIZE
             ? capsym_file_read_all (file, NULL)
             : NULL;
}

static CapsymChecksumResult
check (CapsymSourceSearch *self, const char *path, GBytes *bytes)
{
  const CapsymModuleFiles *files = &self->module->files;

  if (bytes == NULL || self->module->whole == NULL)
    return CAPSYM_CHECKSUM_UNKNOWN;
  if (self->checksums == NULL)
    self->checksums = capsym_source_checksums_read (
        capsym_elf_has_dwarf (files->code) ? files->code : files->debug);
  return capsym_source_checksums_check (self->checksums, path, bytes);
}

static CapsymSourceText *
download (CapsymSourceSearch *self, const char *path)
{
  const CapsymModuleFiles *files = &self->module->files;
  g_autoptr (CapsymFile) file = self->module->whole != NULL
                                    ? capsym_download_source (&files->scope, files->build_id, path)
                                    : NULL;
  g_autoptr (GBytes) bytes = read_text (file);

  return bytes != NULL && check (self, path, bytes) != CAPSYM_CHECKSUM_DIFFERS
             ? capsym_source_text_new_for_file (bytes, CAPSYM_SOURCE_DEBUGINFOD)
             : NULL;
}

static CapsymSourceText *
search (CapsymSourceSearch *self, const char *path)
{
  CapsymProgress *progress = self->module->jobs->progress;
  g_autofree char *shown = capsym_text_dup_printable (path);
  g_autoptr (GError) refusal = NULL;
  g_autoptr (CapsymFile) file = *path == '/' ? open_local (self, path, &refusal) : NULL;
  g_autoptr (GBytes) bytes = read_text (file);
  const CapsymChecksumResult result = check (self, path, bytes);

  if (result == CAPSYM_CHECKSUM_MATCHES)
    return capsym_source_text_new_for_file (bytes, CAPSYM_SOURCE_CHECKSUM);

  CapsymSourceText *downloaded = download (self, path);

  if (downloaded != NULL)
    return downloaded;
  if (refusal != NULL || result == CAPSYM_CHECKSUM_DIFFERS)
    {
      g_autofree char *why = capsym_clause_dup_translated (
          refusal != NULL ? refusal->message
                          : N_ ("its checksum differs from that of the file that was compiled"));
      capsym_progress_warn (progress, _ ("“%s” is not embedded: %s"), shown, why);
    }
  if (bytes == NULL || result == CAPSYM_CHECKSUM_DIFFERS)
    return NULL;
  if (self->built_wall_ns == G_MININT64)
    return capsym_source_text_new_for_file (bytes, CAPSYM_SOURCE_UNCHECKED);
  if (capsym_timespec_ns (file->status.st_mtim) <= self->built_wall_ns)
    return capsym_source_text_new_for_file (bytes, CAPSYM_SOURCE_OLDER);

  /* A package's headers are dated by their installation, and would drown the warnings that matter.
   * Whoever reads their lines is still told. */
  if (!capsym_file_is_packaged (file))
    capsym_progress_warn (
        progress, _ ("“%s” is newer than the program that ran, so its lines may not match"), shown);
  return capsym_source_text_new_for_file (bytes, CAPSYM_SOURCE_NEWER);
}

const CapsymSourceText *
capsym_source_search_find (CapsymSourceSearch *self, const char *path)
{
  if (!g_hash_table_contains (self->texts, path))
    g_hash_table_insert (self->texts, g_strdup (path), search (self, path));
  return g_hash_table_lookup (self->texts, path);
}
