/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "profile/capsym-process-info-private.h"

#include "base/capsym-text-private.h"
#include "process/capsym-name-history-private.h"

struct _CapsymThreadInfo
{
  GObject parent_instance;
  gint32 tid;
  char *name;
  gint64 from;
};

struct _CapsymProcessInfo
{
  GObject parent_instance;
  CapsymSymbolizer *symbolizer; /* keeps `process` */
  const CapsymProcess *process;
  gint32 parent_pid;
  char *name;
  char *command_line;
  GHashTable *sampled_threads; /* CapsymSampledThread by tid */
};

G_DEFINE_FINAL_TYPE (CapsymThreadInfo, capsym_thread_info, G_TYPE_OBJECT)

static void
capsym_thread_info_init (CapsymThreadInfo *self)
{
}

static void
capsym_thread_info_finalize (GObject *object)
{
  CapsymThreadInfo *self = CAPSYM_THREAD_INFO (object);

  g_free (self->name);
  G_OBJECT_CLASS (capsym_thread_info_parent_class)->finalize (object);
}

static void
capsym_thread_info_class_init (CapsymThreadInfoClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = capsym_thread_info_finalize;
}

gint32
capsym_thread_info_get_tid (CapsymThreadInfo *self)
{
  g_return_val_if_fail (CAPSYM_IS_THREAD_INFO (self), 0);
  return self->tid;
}

const char *
capsym_thread_info_get_name (CapsymThreadInfo *self)
{
  g_return_val_if_fail (CAPSYM_IS_THREAD_INFO (self), NULL);
  return self->name;
}

gint64
capsym_thread_info_get_begin_time (CapsymThreadInfo *self)
{
  g_return_val_if_fail (CAPSYM_IS_THREAD_INFO (self), 0);
  return self->from;
}

G_DEFINE_FINAL_TYPE (CapsymProcessInfo, capsym_process_info, G_TYPE_OBJECT)

static void
capsym_process_info_init (CapsymProcessInfo *self)
{
  self->sampled_threads = g_hash_table_new (NULL, NULL);
}

static void
capsym_process_info_finalize (GObject *object)
{
  CapsymProcessInfo *self = CAPSYM_PROCESS_INFO (object);

  g_clear_pointer (&self->symbolizer, capsym_symbolizer_unref);
  g_free (self->name);
  g_free (self->command_line);
  g_hash_table_unref (self->sampled_threads);
  G_OBJECT_CLASS (capsym_process_info_parent_class)->finalize (object);
}

static void
capsym_process_info_class_init (CapsymProcessInfoClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = capsym_process_info_finalize;
}

gint32
capsym_process_info_get_pid (CapsymProcessInfo *self)
{
  g_return_val_if_fail (CAPSYM_IS_PROCESS_INFO (self), 0);
  return self->process->pid;
}

gint32
capsym_process_info_get_parent_pid (CapsymProcessInfo *self)
{
  g_return_val_if_fail (CAPSYM_IS_PROCESS_INFO (self), 0);
  return self->parent_pid;
}

const char *
capsym_process_info_get_name (CapsymProcessInfo *self)
{
  g_return_val_if_fail (CAPSYM_IS_PROCESS_INFO (self), NULL);
  return self->name;
}

const char *
capsym_process_info_get_command_line (CapsymProcessInfo *self)
{
  g_return_val_if_fail (CAPSYM_IS_PROCESS_INFO (self), NULL);
  return self->command_line;
}

gint64
capsym_process_info_get_begin_time (CapsymProcessInfo *self)
{
  g_return_val_if_fail (CAPSYM_IS_PROCESS_INFO (self), 0);
  return self->process->from;
}

static void
add_thread (GPtrArray *threads, const CapsymProcess *process, gint32 tid, gint64 from,
            const char *name)
{
  CapsymThreadInfo *thread = g_object_new (CAPSYM_TYPE_THREAD_INFO, NULL);

  thread->tid = tid;
  thread->from = from;
  thread->name = capsym_dup_shown_name (name, process->pid);
  g_ptr_array_add (threads, thread);
}

/* Until its first recorded name, a thread has that of its process. */
static void
add_names_of_thread (GPtrArray *threads, const CapsymProcessInfo *self, gint32 tid)
{
  const CapsymProcess *process = self->process;
  const CapsymSampledThread *sampled
      = g_hash_table_lookup (self->sampled_threads, GINT_TO_POINTER (tid));
  const GArray *history = process->thread_names != NULL
                              ? g_hash_table_lookup (process->thread_names, GINT_TO_POINTER (tid))
                              : NULL;
  const gint64 first_time = sampled != NULL ? MAX (sampled->first_time, process->from) : G_MAXINT64;

  if (capsym_name_history_find (history, first_time) == NULL)
    add_thread (threads, process, tid, tid == process->pid ? process->from : G_MININT64,
                capsym_process_get_name (process, first_time));

  for (guint i = 0; history != NULL && i < history->len; i++)
    {
      const CapsymTimedName *name = &g_array_index (history, CapsymTimedName, i);

      add_thread (threads, process, tid, name->from, name->text);
    }
}

static int
compare_ids (gconstpointer a, gconstpointer b)
{
  return CAPSYM_COMPARE (GPOINTER_TO_INT (a), GPOINTER_TO_INT (b));
}

GPtrArray *
capsym_process_info_list_threads (CapsymProcessInfo *self)
{
  g_return_val_if_fail (CAPSYM_IS_PROCESS_INFO (self), NULL);

  GHashTable *named = self->process->thread_names;
  GPtrArray *threads = g_ptr_array_new_with_free_func (g_object_unref);
  g_autoptr (GList) tids = g_list_concat (g_hash_table_get_keys (self->sampled_threads),
                                          named != NULL ? g_hash_table_get_keys (named) : NULL);

  tids = g_list_sort (g_list_prepend (tids, GINT_TO_POINTER (self->process->pid)), compare_ids);
  for (const GList *tid = tids; tid != NULL; tid = tid->next)
    if (tid->prev == NULL || tid->prev->data != tid->data)
      add_names_of_thread (threads, self, GPOINTER_TO_INT (tid->data));
  return threads;
}

GPtrArray *
capsym_process_info_list_maps (CapsymProcessInfo *self)
{
  g_return_val_if_fail (CAPSYM_IS_PROCESS_INFO (self), NULL);

  g_autoptr (GPtrArray) maps = capsym_process_list_maps (self->process);
  GPtrArray *copies = g_ptr_array_new_full (maps->len, (GDestroyNotify)capsym_map_free);

  for (guint i = 0; i < maps->len; i++)
    g_ptr_array_add (copies, capsym_map_copy (maps->pdata[i]));
  return copies;
}

static CapsymProcessInfo *
new_process_info (CapsymSymbolizer *symbolizer, const CapsymProcess *process)
{
  CapsymProcessInfo *self = g_object_new (CAPSYM_TYPE_PROCESS_INFO, NULL);
  CapsymAncestorIter ancestors = capsym_process_iter_ancestors (process, CAPSYM_ANCESTORS_ALL);

  self->symbolizer = capsym_symbolizer_ref (symbolizer);
  self->process = process;
  self->name = capsym_dup_shown_name (capsym_process_get_name (process, G_MAXINT64), process->pid);
  if (process->command_line != NULL)
    self->command_line = capsym_text_dup_printable (process->command_line);
  while (self->parent_pid == 0 && capsym_ancestor_iter_next (&ancestors))
    if (ancestors.at.process->pid != process->pid)
      self->parent_pid = ancestors.at.process->pid;
  return self;
}

static void
add_sampled_thread (GPtrArray *by_index, const CapsymProcessTable *table,
                    const CapsymSampledThread *thread, gint64 time)
{
  const CapsymProcessInfo *info
      = by_index->pdata[capsym_process_table_find (table, thread->pid, time)->index];

  g_hash_table_insert (info->sampled_threads, GINT_TO_POINTER (thread->tid), (gpointer)thread);
}

GPtrArray *
capsym_process_info_list (CapsymSymbolizer *symbolizer)
{
  const CapsymProcessTable *table = symbolizer->processes;
  g_autoptr (GPtrArray) all = g_ptr_array_new_with_free_func (g_object_unref);
  GPtrArray *listed = g_ptr_array_new_with_free_func (g_object_unref);
  const CapsymSampledThread *thread;
  GHashTableIter iter;

  for (guint i = 0; i < capsym_process_table_get_count (table); i++)
    g_ptr_array_add (all, new_process_info (symbolizer, capsym_process_table_get (table, i)));

  g_hash_table_iter_init (&iter, symbolizer->capture->threads);
  while (g_hash_table_iter_next (&iter, (gpointer *)&thread, NULL))
    {
      add_sampled_thread (all, table, thread, thread->first_time);
      add_sampled_thread (all, table, thread, thread->last_time);
    }

  /* The table gives each pid a process for the time before its first fork or exec, even if nothing
   * is known of that time. */
  for (guint i = 0; i < all->len; i++)
    {
      CapsymProcessInfo *info = all->pdata[i];

      if (info->process->from != G_MININT64 || info->process->has_frames
          || g_hash_table_size (info->sampled_threads) > 0)
        g_ptr_array_add (listed, g_object_ref (info));
    }
  return listed;
}
