/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "files/capsym-download-private.h"

#if HAVE_DEBUGINFOD
#include "base/capsym-text-private.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <fcntl.h>

typedef struct
{
  __typeof__ (debuginfod_begin) *begin;
  __typeof__ (debuginfod_end) *end;
  __typeof__ (debuginfod_find_debuginfo) *find_debuginfo;
  __typeof__ (debuginfod_find_executable) *find_executable;
  __typeof__ (debuginfod_find_source) *find_source;
  __typeof__ (debuginfod_set_progressfn) *set_progressfn;
} Library;

#define POLL_INTERVAL_US (100 * G_TIME_SPAN_MILLISECOND)

/* libdebuginfod looks for a stop once a second, and then cleans up. */
#define STOP_PATIENCE_US (1500 * G_TIME_SPAN_MILLISECOND)

/* A download has a thread of its own, which can be left behind: libdebuginfod 0.192 cannot be
 * stopped while no server has answered. */
typedef struct
{
  const Library *library;
  CapsymDownloadKind kind;
  char *build_id;
  char *source_path;

  GMutex mutex;
  GCond ended;
  gboolean has_ended;
  gboolean was_stopped;
  long n_bytes;
  long total;
  gint64 last_byte_time;
  int fd; /* or a negated errno */
  char *path;
} Transfer;

/* libdebuginfod calls back on the thread that asked for the download. */
static __thread Transfer *transfer;

static void
clear_transfer (gpointer data)
{
  Transfer *self = data;

  if (self->fd >= 0)
    close (self->fd);
  g_free (self->path);
  g_free (self->build_id);
  g_free (self->source_path);
  g_cond_clear (&self->ended);
  g_mutex_clear (&self->mutex);
}

static gpointer
load_library (gpointer unused)
{
  static Library library;
  void *handle = dlopen (DEBUGINFOD_SONAME, RTLD_NOW | RTLD_LOCAL);

#define LOAD(name) ((library.name = dlsym (handle, "debuginfod_" #name)) != NULL)
  return handle != NULL && LOAD (begin) && LOAD (end) && LOAD (find_debuginfo)
                 && LOAD (find_executable) && LOAD (find_source) && LOAD (set_progressfn)
             ? &library
             : NULL;
#undef LOAD
}

/* As for libdebuginfod, a number of 0 or less means no limit. */
static gint64
get_stall_limit_ns (void)
{
  const char *given = g_getenv (DEBUGINFOD_TIMEOUT_ENV_VAR);
  char *end = NULL;
  const gint64 seconds = given != NULL ? g_ascii_strtoll (given, &end, 10) : 0;

  if (end == given)
    return CAPSYM_MAX_DOWNLOAD_STALL_SECONDS * CAPSYM_NS_PER_SECOND;
  return seconds > 0 && seconds <= G_MAXINT ? seconds * CAPSYM_NS_PER_SECOND : G_MAXINT64;
}

/* While @total is unknown, libdebuginfod passes in @done either a count of its own polls or of
 * bytes. Only a rise of over 1,024 is taken for bytes. */
static int
on_progress (debuginfod_client *client, long done, long total)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&transfer->mutex);

  transfer->total = total;
  if (done > transfer->n_bytes + (total > 0 ? 0 : 1024))
    {
      transfer->n_bytes = done;
      transfer->last_byte_time = capsym_now ();
    }
  return transfer->was_stopped;
}

static gpointer
run_transfer (gpointer data)
{
  Transfer *self = transfer = data;
  const Library *library = self->library;
  const unsigned char *build_id = (const unsigned char *)self->build_id;
  debuginfod_client *client = library->begin ();
  char *path = NULL;
  int fd = -ENOMEM;

  if (client != NULL)
    {
      library->set_progressfn (client, on_progress);
      fd = self->source_path != NULL
               ? library->find_source (client, build_id, 0, self->source_path, &path)
           : self->kind == CAPSYM_DOWNLOAD_CODE
               ? library->find_executable (client, build_id, 0, &path)
               : library->find_debuginfo (client, build_id, 0, &path);
      library->end (client);
    }
  g_mutex_lock (&self->mutex);
  self->fd = fd;
  self->path = path;
  self->has_ended = TRUE;
  g_cond_signal (&self->ended);
  g_mutex_unlock (&self->mutex);
  g_atomic_rc_box_release_full (self, clear_transfer);
  return NULL;
}

/* Returns whether the transfer has ended. The mutex is held. */
static gboolean
wait_for_end (Transfer *self, gint64 duration_us)
{
  const gint64 deadline = g_get_monotonic_time () + duration_us;

  while (!self->has_ended && g_cond_wait_until (&self->ended, &self->mutex, deadline))
    continue;
  return self->has_ended;
}

/* Waits until the transfer ends or must stop, and returns whether it timed out. The mutex is held.
 */
static gboolean
watch (Transfer *self, CapsymProgress *progress, const char *activity)
{
  const gint64 begin_time = capsym_now (), stall_limit = get_stall_limit_ns ();
  gboolean timed_out = FALSE;

  while (!self->was_stopped && !wait_for_end (self, POLL_INTERVAL_US))
    {
      const gint64 now = capsym_now ();

      capsym_progress_report (progress, activity,
                              self->total > 0 ? MIN ((double)self->n_bytes / (double)self->total, 1)
                                              : -1);
      timed_out = now - self->last_byte_time > stall_limit
                  || now - begin_time
                         > MAX (stall_limit, CAPSYM_MAX_DOWNLOAD_SECONDS * CAPSYM_NS_PER_SECOND);
      self->was_stopped = timed_out
                          || g_atomic_int_get (progress->downloads) == CAPSYM_DOWNLOADS_ENDED
                          || g_cancellable_is_cancelled (progress->cancellable);
    }
  wait_for_end (self, STOP_PATIENCE_US);
  return timed_out || self->fd == -ETIME || capsym_now () - self->last_byte_time >= stall_limit;
}

/* libdebuginfod 0.188 caches a stopped download as a miss, an empty file, and would not ask again
 * for ten minutes. */
static void
forget_miss (CapsymDownloadKind kind, const char *build_id)
{
  g_autofree char *old = g_build_filename (g_get_home_dir (), ".debuginfod_client_cache", NULL);
  g_autofree char *usual = g_build_filename (g_get_user_cache_dir (), "debuginfod_client", NULL);
  const char *given = g_getenv (DEBUGINFOD_CACHE_PATH_ENV_VAR);
  const char *cache = given != NULL ? given : g_file_test (old, G_FILE_TEST_EXISTS) ? old : usual;
  g_autofree char *path = g_build_filename (
      cache, build_id, kind == CAPSYM_DOWNLOAD_CODE ? "executable" : "debuginfo", NULL);
  struct stat status;

  if (lstat (path, &status) == 0 && S_ISREG (status.st_mode) && status.st_size == 0)
    unlink (path);
}

/* A server that is too slow for one file would be for each of the rest. */
static void
give_up (CapsymProgress *progress, const char *name)
{
  if (g_atomic_int_exchange (progress->downloads, CAPSYM_DOWNLOADS_ENDED) != CAPSYM_DOWNLOADS_ENDED)
    capsym_progress_warn (progress,
                          _ ("The debuginfod server timed out on %s, so nothing more is "
                             "downloaded; run “capsym bundle” to retry"),
                          name);
}

/* With @source_path it is that source file, and @kind plays no part. */
static CapsymFile *
fetch (const Library *library, const CapsymDebugScope *scope, CapsymDownloadKind kind,
       const char *build_id, const char *source_path)
{
  g_autofree char *name = capsym_text_dup_printable (capsym_path_get_name (scope->path));
  g_autofree char *activity = g_strdup_printf (_ ("Downloading symbols for %s"), name);
  Transfer *own = g_atomic_rc_box_new0 (Transfer);

  *own = (Transfer){ library,
                     kind,
                     g_strdup (build_id),
                     g_strdup (source_path),
                     .last_byte_time = capsym_now (),
                     .fd = -ECANCELED };
  g_mutex_init (&own->mutex);
  g_cond_init (&own->ended);
  g_atomic_int_compare_and_exchange (scope->progress->downloads, CAPSYM_DOWNLOADS_NONE,
                                     CAPSYM_DOWNLOADS_BEGUN);
  g_thread_unref (g_thread_new ("capsym-download", run_transfer, g_atomic_rc_box_acquire (own)));

  g_mutex_lock (&own->mutex);
  const gboolean was_slow = watch (own, scope->progress, activity), was_stopped = own->was_stopped;
  CapsymFile *file = own->fd >= 0 && !was_stopped ? capsym_file_new_take_fd (
                         g_steal_fd (&own->fd), own->path != NULL ? own->path : build_id)
                                                  : NULL;
  g_mutex_unlock (&own->mutex);
  g_atomic_rc_box_release_full (own, clear_transfer);

  if (file == NULL && (was_stopped || was_slow) && source_path == NULL)
    forget_miss (kind, build_id);
  if (file == NULL && was_slow)
    give_up (scope->progress, name);
  return file;
}

/* A build id comes from a capture, and becomes part of a path and a URL. */
static gboolean
is_plain_build_id (const char *build_id)
{
  return build_id != NULL && *build_id != '\0'
         && build_id[strspn (build_id, "0123456789abcdef")] == '\0';
}

/* NULL if nothing is to be asked for. */
static const Library *
get_library (const CapsymDebugScope *scope, const char *build_id)
{
  static GOnce once = G_ONCE_INIT;
  const char *urls = g_getenv (DEBUGINFOD_URLS_ENV_VAR);
  gint *downloads = scope->progress->downloads;

  if (urls == NULL || *urls == '\0' || !scope->options->debuginfod || !is_plain_build_id (build_id)
      || downloads == NULL || g_atomic_int_get (downloads) == CAPSYM_DOWNLOADS_ENDED)
    return NULL;

  const Library *library = g_once (&once, load_library, NULL);
  if (library == NULL)
    {
      if (g_atomic_int_exchange (downloads, CAPSYM_DOWNLOADS_ENDED) != CAPSYM_DOWNLOADS_ENDED)
        capsym_progress_warn (scope->progress,
                              _ ("DEBUGINFOD_URLS is set, but %s is not installed"),
                              DEBUGINFOD_SONAME);
    }
  return library;
}

CapsymFile *
capsym_download_source (const CapsymDebugScope *scope, const char *build_id, const char *path)
{
  const Library *library = get_library (scope, build_id);

  return library != NULL ? fetch (library, scope, CAPSYM_DOWNLOAD_DEBUG_FILE, build_id, path)
                         : NULL;
}

CapsymElf *
capsym_download (const CapsymDebugScope *scope, CapsymDownloadKind kind, const char *build_id)
{
  const Library *library = get_library (scope, build_id);
  g_autoptr (CapsymFile) file
      = library != NULL ? fetch (library, scope, kind, build_id, NULL) : NULL;
  g_autoptr (CapsymElf) elf = file != NULL ? capsym_elf_open (file, NULL) : NULL;
  g_autofree char *own_id = elf != NULL ? capsym_elf_dup_build_id (elf) : NULL;
  return capsym_build_id_matches (build_id, own_id)
                 && (kind != CAPSYM_DOWNLOAD_CODE || capsym_elf_has_code (elf))
             ? g_steal_pointer (&elf)
             : NULL;
}
#else
CapsymFile *
capsym_download_source (const CapsymDebugScope *scope, const char *build_id, const char *path)
{
  return NULL;
}

CapsymElf *
capsym_download (const CapsymDebugScope *scope, CapsymDownloadKind kind, const char *build_id)
{
  return NULL;
}
#endif
