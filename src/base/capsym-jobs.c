/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "base/capsym-jobs-private.h"

/* Each scanning thread has its own address tables, so more than this costs more than it gains. */
#define DEFAULT_MAX_JOBS 8

typedef struct
{
  CapsymJobFunc func;
  gpointer user_data;
  GCancellable *cancellable;
  guint n_items;
  gint next_item;
  gint next_worker;
} ParallelLoop;

guint
capsym_jobs_count (guint requested)
{
  return requested > 0 ? MIN (requested, CAPSYM_MAX_JOBS)
                       : MIN (g_get_num_processors (), DEFAULT_MAX_JOBS);
}

static void
work (ParallelLoop *loop, guint worker)
{
  while (!g_cancellable_is_cancelled (loop->cancellable))
    {
      const guint index = g_atomic_int_add (&loop->next_item, 1);
      if (index >= loop->n_items)
        break;
      loop->func (index, worker, loop->user_data);
    }
}

static gpointer
run_worker (gpointer data)
{
  ParallelLoop *loop = data;
  work (loop, g_atomic_int_add (&loop->next_worker, 1));
  return NULL;
}

void
capsym_jobs_run (guint n_workers, guint n_items, CapsymJobFunc func, gpointer user_data,
                 GCancellable *cancellable)
{
  ParallelLoop loop = { func, user_data, cancellable, n_items, .next_worker = 1 };
  GThread *threads[CAPSYM_MAX_JOBS];
  guint n_threads = 0;

  /* If a thread cannot be started, the running ones do its share. */
  while (n_threads + 1 < MIN (n_workers, n_items)
         && (threads[n_threads] = g_thread_try_new ("capsym-job", run_worker, &loop, NULL)) != NULL)
    n_threads++;
  work (&loop, 0);
  while (n_threads > 0)
    g_thread_join (threads[--n_threads]);
}
