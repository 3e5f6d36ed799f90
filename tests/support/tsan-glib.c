/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* GLib's locks are futexes inside a library that ThreadSanitizer cannot see into. A build with that
 * sanitizer wraps them with these, which tell it the order that they make. */
#include <gio/gio.h>

/* Visible, since the libraries that link libcapsym get the same wrapping. */
#pragma GCC visibility push(default)

void __tsan_acquire (void *address);
void __tsan_release (void *address);

#define WRAP(type, name, parameters)                                                               \
  type __real_##name parameters;                                                                   \
  type __wrap_##name parameters;                                                                   \
  type __wrap_##name parameters

WRAP (void, g_mutex_lock, (GMutex * mutex))
{
  __real_g_mutex_lock (mutex);
  __tsan_acquire (mutex);
}

WRAP (void, g_mutex_unlock, (GMutex * mutex))
{
  __tsan_release (mutex);
  __real_g_mutex_unlock (mutex);
}

WRAP (void, g_cond_wait, (GCond * cond, GMutex *mutex))
{
  __tsan_release (mutex);
  __real_g_cond_wait (cond, mutex);
  __tsan_acquire (mutex);
}

WRAP (gboolean, g_cond_wait_until, (GCond * cond, GMutex *mutex, gint64 end_time))
{
  __tsan_release (mutex);
  const gboolean is_signalled = __real_g_cond_wait_until (cond, mutex, end_time);
  __tsan_acquire (mutex);
  return is_signalled;
}

#undef g_once_init_enter
#undef g_once_init_leave

WRAP (gboolean, g_once_init_enter, (volatile void *location))
{
  const gboolean is_first = __real_g_once_init_enter (location);
  __tsan_acquire ((void *)location);
  return is_first;
}

WRAP (void, g_once_init_leave, (volatile void *location, gsize result))
{
  __tsan_release ((void *)location);
  __real_g_once_init_leave (location, result);
}

/* A pool's threads outlive it, so no join tells of the end of their work. */
typedef struct
{
  GFunc func;
  gpointer user_data;
} Task;

static void
run_in_pool (gpointer item, gpointer data)
{
  const Task *task = data;

  __tsan_acquire (item);
  task->func (item, task->user_data);
  __tsan_release (data);
}

WRAP (GThreadPool *, g_thread_pool_new,
      (GFunc func, gpointer user_data, gint n_threads, gboolean is_exclusive, GError **error))
{
  return __real_g_thread_pool_new (run_in_pool,
                                   g_memdup2 (&(Task){ func, user_data }, sizeof (Task)), n_threads,
                                   is_exclusive, error);
}

WRAP (gboolean, g_thread_pool_push, (GThreadPool * pool, gpointer item, GError **error))
{
  __tsan_release (item);
  return __real_g_thread_pool_push (pool, item, error);
}

WRAP (void, g_thread_pool_free, (GThreadPool * pool, gboolean is_immediate, gboolean waits))
{
  gpointer task = pool->user_data;

  __real_g_thread_pool_free (pool, is_immediate, waits);
  __tsan_acquire (task);
  g_free (task);
}

WRAP (void, g_async_queue_push, (GAsyncQueue * queue, gpointer item))
{
  __tsan_release (queue);
  __real_g_async_queue_push (queue, item);
}

WRAP (gpointer, g_async_queue_pop, (GAsyncQueue * queue))
{
  gpointer item = __real_g_async_queue_pop (queue);
  __tsan_acquire (queue);
  return item;
}

WRAP (gpointer, g_async_queue_try_pop, (GAsyncQueue * queue))
{
  gpointer item = __real_g_async_queue_try_pop (queue);
  __tsan_acquire (queue);
  return item;
}

/* GIO reuses its threads, so no thread creation orders a task after its caller. */
static void
run_task (GTask *task, gpointer source, gpointer data, GCancellable *cancellable)
{
  const GTaskThreadFunc func = (GTaskThreadFunc)g_object_get_data (G_OBJECT (task), "tsan-func");

  __tsan_acquire (task);
  func (task, source, data, cancellable);
}

WRAP (void, g_task_run_in_thread, (GTask * task, GTaskThreadFunc func))
{
  g_object_set_data (G_OBJECT (task), "tsan-func", (gpointer)func);
  __tsan_release (task);
  __real_g_task_run_in_thread (task, run_task);
}

/* Whoever drops the last reference comes after all who dropped one. */
static __thread GDestroyNotify clear_box;

static void
acquire_and_clear (gpointer box)
{
  __tsan_acquire (box);
  clear_box (box);
}

WRAP (void, g_atomic_rc_box_release_full, (gpointer box, GDestroyNotify clear))
{
  __tsan_release (box);
  clear_box = clear;
  __real_g_atomic_rc_box_release_full (box, acquire_and_clear);
}
