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

typedef struct
{
  CapsymProgress *progress;
  char *activity;
  gint64 begin_time;
  gint64 last_byte_time;
  long n_bytes;
  gboolean was_stopped;
  gboolean timed_out;
} Transfer;

/* libdebuginfod calls back on the thread that asked for the download. */
static __thread Transfer *transfer;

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
  CapsymProgress *progress = transfer->progress;
  const gint64 now = capsym_now ();

  if (done > transfer->n_bytes + (total > 0 ? 0 : 1024))
    {
      transfer->n_bytes = done;
      transfer->last_byte_time = now;
    }
  capsym_progress_report (progress, transfer->activity,
                          total > 0 ? MIN ((double)done / (double)total, 1) : -1);
  transfer->timed_out
      = now - transfer->last_byte_time > get_stall_limit_ns ()
        || now - transfer->begin_time
               > MAX (get_stall_limit_ns (), CAPSYM_MAX_DOWNLOAD_SECONDS * CAPSYM_NS_PER_SECOND);
  transfer->was_stopped = transfer->timed_out
                          || g_atomic_int_get (progress->downloads) == CAPSYM_DOWNLOADS_ENDED
                          || g_cancellable_is_cancelled (progress->cancellable);
  return transfer->was_stopped;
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
  g_autofree char *path = NULL;
  Transfer own = { scope->progress, activity, capsym_now (), capsym_now () };
  debuginfod_client *client = library->begin ();
  if (client == NULL)
    return NULL;

  transfer = &own;
  g_atomic_int_compare_and_exchange (scope->progress->downloads, CAPSYM_DOWNLOADS_NONE,
                                     CAPSYM_DOWNLOADS_BEGUN);
  library->set_progressfn (client, on_progress);
  const int fd
      = source_path != NULL
            ? library->find_source (client, (const unsigned char *)build_id, 0, source_path, &path)
            : (kind == CAPSYM_DOWNLOAD_CODE ? library->find_executable : library->find_debuginfo) (
                client, (const unsigned char *)build_id, 0, &path);
  library->end (client);
  transfer = NULL;
  if (fd >= 0)
    return capsym_file_new_take_fd (fd, path != NULL ? path : build_id);

  const gboolean was_slow = own.timed_out || fd == -ETIME
                            || capsym_now () - own.last_byte_time >= get_stall_limit_ns ();
  if ((own.was_stopped || was_slow) && source_path == NULL)
    forget_miss (kind, build_id);
  if (was_slow)
    give_up (scope->progress, name);
  return NULL;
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
