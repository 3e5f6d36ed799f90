/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "files/capsym-debug-prefetcher-private.h"

#include "files/capsym-debug-link-private.h"
#include "files/capsym-root-private.h"
#include "files/capsym-unpack-private.h"

/* Unpacking waits this long, so that it neither slows the command's start nor delays the end of a
 * very short recording. */
#define UNPACKING_DELAY_MS 50

struct _CapsymDebugPrefetcher
{
  GThreadPool *searcher; /* a thread of its own, so that no search waits for long work */
  GThreadPool *unpacker;
  GCancellable *finishing;
  guint max_open;
  CapsymWorkerPool *workers;
};

typedef struct
{
  CapsymHeldFile *held;
  int root_fd;
} Search;

static gboolean
add_debug_file (CapsymFile *file, gpointer held)
{
  capsym_held_file_add_debug_file (held, file);
  return FALSE;
}

/* Takes the descriptor. Without one, this machine's files are searched. */
static void
search (const CapsymDebugPrefetcher *self, Search request)
{
  capsym_autofd int root_fd = request.root_fd >= 0 ? request.root_fd : capsym_root_open ("/");
  g_autoptr (CapsymFile) file = capsym_held_file_open (request.held);

  if (file != NULL)
    capsym_debug_link_follow_all (file, root_fd, self->workers, add_debug_file, request.held);
}

static void
run_searcher (gpointer request, gpointer self)
{
  search (self, *(Search *)request);
  g_free (request);
}

static void
run_unpacker (gpointer owner, gpointer data)
{
  const CapsymDebugPrefetcher *self = data;
  CapsymHeldFile *held;
  GPollFD finishing;

  if (g_cancellable_make_pollfd (self->finishing, &finishing))
    {
      g_poll (&finishing, 1, UNPACKING_DELAY_MS);
      g_cancellable_release_fd (self->finishing);
    }
  if (g_cancellable_is_cancelled (self->finishing))
    return;

  search (self, (Search){ owner, -1 });
  for (guint i = 0; (held = capsym_held_file_get_debug_file (owner, i)) != NULL; i++)
    {
      g_autoptr (CapsymFile) file = capsym_held_file_open (held);
      if (file != NULL)
        capsym_unpack_ahead (file, self->finishing);
    }
}

CapsymDebugPrefetcher *
capsym_debug_prefetcher_new (guint max_open)
{
  CapsymDebugPrefetcher *self = g_new (CapsymDebugPrefetcher, 1);

  *self = (CapsymDebugPrefetcher){ g_thread_pool_new (run_searcher, self, 1, FALSE, NULL),
                                   g_thread_pool_new (run_unpacker, self, 1, FALSE, NULL),
                                   g_cancellable_new (), max_open, capsym_worker_pool_new () };
  return self;
}

void
capsym_debug_prefetcher_free (CapsymDebugPrefetcher *self)
{
  g_cancellable_cancel (self->finishing);
  g_thread_pool_free (self->searcher, FALSE, TRUE);
  g_thread_pool_free (self->unpacker, TRUE, TRUE);
  capsym_worker_pool_free (self->workers);
  g_object_unref (self->finishing);
  g_free (self);
}

void
capsym_debug_prefetcher_search (CapsymDebugPrefetcher *self, CapsymHeldFile *held, gint32 pid)
{
  /* The root is opened here and now, since the process may not last. */
  const gboolean has_room = g_thread_pool_unprocessed (self->searcher) < self->max_open;
  const Search request = { held, has_room ? capsym_root_open_for_pid (pid) : -1 };
  g_thread_pool_push (self->searcher, g_memdup2 (&request, sizeof request), NULL);
}

void
capsym_debug_prefetcher_unpack (CapsymDebugPrefetcher *self, CapsymHeldFile *held)
{
  g_thread_pool_push (self->unpacker, held, NULL);
}
