/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "app/capsym-document-private.h"

#include <fcntl.h>
#include <malloc.h>
#include <sys/stat.h>
#include <unistd.h>

G_DEFINE_FINAL_TYPE (CapsymDocument, capsym_document, G_TYPE_OBJECT)

static void
capsym_document_finalize (GObject *object)
{
  CapsymDocument *self = CAPSYM_DOCUMENT (object);

  g_free (self->name);
  g_free (self->original);
  g_clear_object (&self->draft);
  g_clear_object (&self->capture);
  g_clear_pointer (&self->events, g_ptr_array_unref);
  g_clear_object (&self->profile);
  g_clear_object (&self->saved);
  g_clear_object (&self->filter);
  G_OBJECT_CLASS (capsym_document_parent_class)->finalize (object);
}

static void
capsym_document_class_init (CapsymDocumentClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = capsym_document_finalize;
}

static void
capsym_document_init (CapsymDocument *self)
{
  self->filter = capsym_filter_new ();
}

static const char *
get_capture_path (const CapsymDocument *self)
{
  return self->draft != NULL ? capsym_draft_get_path (self->draft) : self->original;
}

static void
warn_if_incomplete (CapsymDocument *self, CapsymJob *job)
{
  g_auto (GStrv) warnings = capsym_profile_dup_warnings (self->profile);
  const gboolean has_symbols = capsym_profile_has_symbols (self->profile);

  /* Without symbols, the last warning says so and names a command. The app has its own remedy. */
  for (guint i = 0; warnings[i] != NULL; i++)
    if (has_symbols || warnings[i + 1] != NULL)
      capsym_job_warn (job, warnings[i]);
  if (!has_symbols && capsym_profile_get_total (self->profile) > 0)
    capsym_job_warn (job, _ ("This capture has no symbols"));
}

gboolean
capsym_document_read_tree (CapsymProfile *profile, GCancellable *cancellable, GError **error)
{
  const gboolean is_read
      = capsym_profile_keep_samples (profile, cancellable, error)
        && capsym_profile_read_tree (profile, NULL, CAPSYM_MIN_TREE_PERCENT, cancellable, error);

  /* glibc would keep the hundreds of megabytes that reading needed for a moment. */
#ifdef __GLIBC__
  malloc_trim (0);
#endif
  return is_read;
}

static GPtrArray *
list_events (CapsymProfile *profile)
{
  g_autoptr (GPtrArray) all = capsym_capture_list_events (capsym_profile_get_capture (profile));
  GPtrArray *events = g_ptr_array_new_with_free_func (g_object_unref);

  g_ptr_array_add (events, g_object_ref (capsym_profile_get_event (profile)));
  for (guint i = 0; i < all->len; i++)
    if (all->pdata[i] != events->pdata[0] && capsym_event_get_n_samples (all->pdata[i]) > 0)
      g_ptr_array_add (events, g_object_ref (all->pdata[i]));
  return events;
}

static CapsymDocument *
load (CapsymJob *job, const char *original, CapsymDraft *draft, gboolean is_unsaved, GError **error)
{
  g_autoptr (CapsymDocument) self = g_object_new (CAPSYM_TYPE_DOCUMENT, NULL);

  self->original = g_strdup (original);
  self->is_unsaved = is_unsaved;
  g_set_object (&self->draft, draft);
  self->name = g_filename_display_basename (original != NULL ? original : get_capture_path (self));

  capsym_job_set_progress (job, _ ("Reading the capture"), -1);
  if ((self->capture = capsym_capture_open (get_capture_path (self), job->cancellable, error))
      == NULL)
    return NULL;
  capsym_job_set_progress (job, _ ("Building the call tree"), -1);
  self->profile = capsym_profile_open (self->capture, NULL, error);
  if (self->profile == NULL || !capsym_document_read_tree (self->profile, job->cancellable, error))
    return NULL;
  self->events = list_events (self->profile);
  warn_if_incomplete (self, job);
  return g_steal_pointer (&self);
}

/* Loads a draft that was imported or bundled from another file, and deletes it if that fails. */
static CapsymDocument *
load_or_discard (CapsymJob *job, const char *original, CapsymDraft *draft, gboolean is_unsaved,
                 GError **error)
{
  CapsymDocument *self = load (job, original, draft, is_unsaved, error);

  if (self == NULL)
    capsym_draft_discard (draft);
  return self;
}

static char *
dup_with_suffix (const char *name, const char *suffix)
{
  static const char *const endings[] = { ".zst", ".gz", ".syscap", ".data" };
  g_autofree char *stem = g_strdup (name);

  for (gsize i = 0; i < G_N_ELEMENTS (endings); i++)
    if (g_str_has_suffix (stem, endings[i]))
      stem[strlen (stem) - strlen (endings[i])] = '\0';
  return g_strconcat (stem, suffix, NULL);
}

char *
capsym_document_dup_output_name (CapsymDocument *self, const char *suffix)
{
  return dup_with_suffix (self->name, suffix);
}

static CapsymDraft *
new_draft_named_after (const char *path, GError **error)
{
  g_autofree char *name = g_path_get_basename (path);
  g_autofree char *draft_name = dup_with_suffix (name, ".syscap");

  return capsym_draft_new (draft_name, error);
}

static gboolean
is_perf_data (const char *path)
{
  char magic[8] = "";
  g_autofree char *first_part = g_build_filename (path, "data", NULL);

  /* `perf record --threads` writes a folder. */
  const int fd = open (g_file_test (path, G_FILE_TEST_IS_DIR) ? first_part : path,
                       O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
  if (fd < 0)
    return FALSE;

  const gboolean has_read = pread (fd, magic, sizeof magic, 0) == sizeof magic;
  close (fd);
  return has_read && (memcmp (magic, "PERFILE2", 8) == 0 || memcmp (magic, "2ELIFREP", 8) == 0);
}

static gboolean
is_pipe (const char *path)
{
  struct stat status;
  return g_str_equal (path, CAPSYM_APP_STANDARD_INPUT)
         || (stat (path, &status) == 0 && S_ISFIFO (status.st_mode));
}

/* A pipe can be read only once, so its capture becomes a draft, which can be bundled and saved. */
static gpointer
run_open_pipe (CapsymJob *job, GError **error)
{
  const char *path = g_str_equal (job->path, CAPSYM_APP_STANDARD_INPUT) ? "-" : job->path;
  g_autoptr (CapsymCapture) capture = capsym_capture_open (path, job->cancellable, error);
  g_autoptr (CapsymDraft) draft
      = capture != NULL ? capsym_draft_new ("received.syscap", error) : NULL;

  return draft != NULL
                 && capsym_capture_save (capture, capsym_draft_get_path (draft), CAPSYM_OUTPUT_NONE,
                                         job->cancellable, error)
             ? load_or_discard (job, NULL, draft, TRUE, error)
             : NULL;
}

static gpointer
run_open (CapsymJob *job, GError **error)
{
  if (is_pipe (job->path))
    return run_open_pipe (job, error);
  if (!is_perf_data (job->path))
    return load (job, job->path, NULL, FALSE, error);

  g_autoptr (CapsymSymbolsSource) source = capsym_symbols_source_new ();
  g_autoptr (CapsymDraft) draft = new_draft_named_after (job->path, error);

  capsym_job_watch (job, source);
  if (draft == NULL
      || !capsym_symbols_source_import (source, job->path, capsym_draft_get_path (draft), NULL,
                                        CAPSYM_OUTPUT_NONE, job->cancellable, error))
    return NULL;
  return load_or_discard (job, job->path, draft, FALSE, error);
}

CapsymJob *
capsym_document_new_open_job (const char *path)
{
  g_autofree char *name = g_filename_display_basename (path);
  g_autofree char *title = g_strdup_printf (_ ("Opening “%s”"), name);
  CapsymJob *job = capsym_job_new (title, run_open);

  job->path = g_strdup (path);
  return job;
}

static gpointer
run_open_draft (CapsymJob *job, GError **error)
{
  return load (job, NULL, job->draft, TRUE, error);
}

CapsymJob *
capsym_document_new_draft_job (CapsymDraft *draft)
{
  CapsymJob *job = capsym_job_new (_ ("Opening the Recording"), run_open_draft);

  job->draft = g_object_ref (draft);
  return job;
}

static gpointer
run_bundle (CapsymJob *job, GError **error)
{
  const char *const debug_dirs[] = { job->path, NULL };
  const char *input = get_capture_path (job->document);
  g_autoptr (CapsymSymbolsSource) source
      = g_object_new (CAPSYM_TYPE_SYMBOLS_SOURCE, "debug-dirs", debug_dirs, NULL);
  g_autoptr (CapsymDraft) draft = new_draft_named_after (input, error);

  capsym_job_watch (job, source);
  if (draft == NULL
      || !capsym_symbols_source_bundle (source, input, capsym_draft_get_path (draft),
                                        CAPSYM_OUTPUT_NONE, job->cancellable, error))
    return NULL;
  return load_or_discard (job, job->document->original, draft, TRUE, error);
}

static CapsymJob *
new_job (CapsymDocument *self, const char *title, CapsymJobFunc func, const char *path)
{
  CapsymJob *job = capsym_job_new (title, func);

  job->document = g_object_ref (self);
  job->path = g_strdup (path);
  return job;
}

CapsymJob *
capsym_document_new_bundle_job (CapsymDocument *self, const char *debug_folder)
{
  return new_job (self, _ ("Bundling Symbols"), run_bundle, debug_folder);
}

static gpointer
run_save (CapsymJob *job, GError **error)
{
  /* Never save over a perf.data file, which holds more than the capture made from it. */
  if (is_perf_data (job->path))
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_EXISTS,
                         _ ("A capture cannot replace a perf.data file; choose another name"));
  else if (capsym_capture_save (job->document->capture, job->path, CAPSYM_OUTPUT_REPLACE,
                                job->cancellable, error))
    return capsym_capture_open (job->path, NULL, error);
  return NULL;
}

CapsymJob *
capsym_document_new_save_job (CapsymDocument *self, const char *path)
{
  return new_job (self, _ ("Saving"), run_save, path);
}

static gpointer
run_export (CapsymJob *job, GError **error)
{
  const CapsymDocument *self = job->document;

  if (is_perf_data (job->path))
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_EXISTS,
                           _ ("An export cannot replace a perf.data file; choose another name"));
      return NULL;
    }

  /* An export names its capture. */
  g_autoptr (CapsymProfile) profile = self->saved != NULL
                                          ? capsym_profile_open (self->saved, job->filter, error)
                                          : g_object_ref (job->profile);

  return profile != NULL
                 && capsym_profile_export (profile, job->format, job->path, job->cancellable, error)
             ? g_steal_pointer (&profile)
             : NULL;
}

CapsymJob *
capsym_document_new_export_job (CapsymDocument *self, const char *path, CapsymFormat format)
{
  CapsymJob *job = new_job (self, _ ("Exporting"), run_export, path);

  job->format = format;
  job->profile = g_object_ref (self->profile);
  job->filter = g_object_ref (self->filter);
  return job;
}

void
capsym_document_drop_draft (CapsymDocument *self)
{
  if (self->draft != NULL)
    capsym_draft_discard (self->draft);
  g_clear_object (&self->draft);
  self->is_unsaved = FALSE;
}

void
capsym_document_set_saved (CapsymDocument *self, const char *path, CapsymCapture *capture)
{
  g_autoptr (GFile) saved = g_file_new_for_path (path);
  g_autoptr (GFile) previous = g_file_new_for_path (get_capture_path (self));

  /* A user who saves over the draft itself must not have it deleted. */
  if (g_file_equal (saved, previous))
    g_clear_object (&self->draft);
  capsym_document_drop_draft (self);
  g_set_object (&self->saved, capture);
  g_free (self->original);
  g_free (self->name);
  self->original = g_strdup (path);
  self->name = g_filename_display_basename (path);
}
