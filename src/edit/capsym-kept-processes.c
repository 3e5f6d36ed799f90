/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "edit/capsym-kept-processes-private.h"

#include "capture/capsym-note-private.h"
#include "process/capsym-name-history-private.h"

/* The first use of a name or a map, which the process table owns. */
typedef struct
{
  gconstpointer what;
  gint32 tid; /* for a thread's name */
  gint64 time;
  guint order; /* of its addition, which settles ties */
} Use;

/* The tables are sets of Use. */
typedef struct
{
  const CapsymProcess *process;
  gint64 first_time;
  GHashTable *names;
  GHashTable *thread_names;
  GHashTable *maps;
} Kept;

struct _CapsymKeptProcesses
{
  const CapsymProcessTable *table;
  Kept *by_index; /* `process` is NULL in those that are not kept */
  guint count;
};

/* How one process is written. */
typedef struct
{
  const Kept *kept;
  CapsymWriter *writer;
  gboolean keeps_arguments;
  gint64 start;
} Writing;

static guint
hash_use (gconstpointer data)
{
  const Use *use = data;
  return g_direct_hash (use->what) * 31 + (guint)use->tid;
}

static gboolean
equal_uses (gconstpointer a, gconstpointer b)
{
  const Use *left = a, *right = b;
  return left->what == right->what && left->tid == right->tid;
}

static GHashTable *
new_uses (void)
{
  return g_hash_table_new_full (hash_use, equal_uses, g_free, NULL);
}

static void
add_use (GHashTable *uses, gconstpointer what, gint32 tid, gint64 time)
{
  const Use use = { what, tid, time, g_hash_table_size (uses) };
  Use *known = g_hash_table_lookup (uses, &use);

  if (known != NULL)
    known->time = MIN (known->time, time);
  else
    g_hash_table_add (uses, g_memdup2 (&use, sizeof use));
}

static int
compare_uses (gconstpointer a, gconstpointer b)
{
  const Use *left = a, *right = b;
  return left->time != right->time ? CAPSYM_COMPARE (left->time, right->time)
                                   : CAPSYM_COMPARE (left->order, right->order);
}

static int
compare_map_uses (gconstpointer a, gconstpointer b)
{
  const CapsymMap *left = ((const Use *)a)->what, *right = ((const Use *)b)->what;
  return left->time != right->time ? CAPSYM_COMPARE (left->time, right->time) : compare_uses (a, b);
}

CapsymKeptProcesses *
capsym_kept_processes_new (const CapsymProcessTable *table)
{
  CapsymKeptProcesses *self = g_new (CapsymKeptProcesses, 1);
  const guint count = capsym_process_table_get_count (table);

  *self = (CapsymKeptProcesses){ table, g_new0 (Kept, count + 1), count };
  return self;
}

void
capsym_kept_processes_free (CapsymKeptProcesses *self)
{
  for (Kept *kept = self->by_index; kept < self->by_index + self->count; kept++)
    {
      g_clear_pointer (&kept->names, g_hash_table_unref);
      g_clear_pointer (&kept->thread_names, g_hash_table_unref);
      g_clear_pointer (&kept->maps, g_hash_table_unref);
    }
  g_free (self->by_index);
  g_free (self);
}

void
capsym_kept_processes_add_sample (CapsymKeptProcesses *self, const CapsymKeptSample *sample)
{
  Kept *kept = &self->by_index[sample->process->index];
  const gint64 name_time = capsym_sample_get_last_time (&sample->sample);

  if (kept->process == NULL)
    *kept = (Kept){ sample->process, G_MAXINT64, new_uses (), new_uses (), new_uses () };
  kept->first_time = MIN (kept->first_time, sample->sample.time);
  if (sample->process_name != NULL)
    add_use (kept->names, sample->process_name, 0, name_time);
  if (sample->thread_name != sample->process_name)
    add_use (kept->thread_names, sample->thread_name, sample->sample.tid, name_time);
}

void
capsym_kept_processes_add_map (CapsymKeptProcesses *self, const CapsymProcess *process,
                               const CapsymMap *map, gint64 time)
{
  add_use (self->by_index[process->index].maps, map, 0, time);
}

static gboolean
is_kept (const CapsymKeptProcesses *self, const CapsymProcess *process)
{
  return process != NULL && self->by_index[process->index].process != NULL;
}

gboolean
capsym_kept_processes_contain (const CapsymKeptProcesses *self, gint32 pid, gint64 time)
{
  return is_kept (self, capsym_process_table_find (self->table, pid, time));
}

gboolean
capsym_kept_processes_have_command (const CapsymKeptProcesses *self, const char *command)
{
  for (const Kept *kept = self->by_index; kept < self->by_index + self->count; kept++)
    if (kept->process != NULL && g_strcmp0 (kept->process->command_line, command) == 0)
      return TRUE;
  return FALSE;
}

gboolean
capsym_kept_processes_have_mapped (const CapsymKeptProcesses *self, const char *path)
{
  for (const Kept *kept = self->by_index; kept < self->by_index + self->count; kept++)
    {
      g_autoptr (GPtrArray) maps
          = kept->process != NULL ? capsym_process_list_maps (kept->process) : NULL;

      for (guint i = 0; maps != NULL && i < maps->len; i++)
        if (g_strcmp0 (((const CapsymMap *)maps->pdata[i])->path, path) == 0)
          return TRUE;
    }
  return FALSE;
}

guint
capsym_kept_processes_count_pids (const CapsymKeptProcesses *self)
{
  const CapsymProcess *previous = NULL;
  guint count = 0;

  for (const Kept *kept = self->by_index; kept < self->by_index + self->count; kept++)
    if (kept->process != NULL)
      {
        count += previous == NULL || previous->pid != kept->process->pid;
        previous = kept->process;
      }
  return count;
}

/* A short command line is taken whole as a name, so a name can have arguments in it. */
static char *
dup_name (const Writing *writing, const char *name)
{
  CapsymAncestorIter iter
      = capsym_process_iter_ancestors (writing->kept->process, CAPSYM_ANCESTORS_BY_FORK);

  for (gboolean has_next = !writing->keeps_arguments; has_next;
       has_next = capsym_ancestor_iter_next (&iter))
    if (g_strcmp0 (iter.at.process->command_line, name) == 0)
      return g_strndup (name, strcspn (name, " "));
  return g_strdup (name);
}

/* A wait can outlast its process, and a frame after that would belong to the next. */
static gint64
clamp_time (const Writing *writing, gint64 time)
{
  return MAX (MIN (time, writing->kept->process->until), writing->start);
}

static void
write_process_name (const Writing *writing, gint64 time, const char *name)
{
  g_autofree char *written = dup_name (writing, name);
  capsym_writer_add_process (writing->writer, time, writing->kept->process->pid, written);
}

static void
write_process_names (const Writing *writing)
{
  const CapsymProcess *process = writing->kept->process;
  g_autoptr (GList) uses = g_list_sort (g_hash_table_get_keys (writing->kept->names), compare_uses);
  g_autofree char *command_name = NULL;

  if (writing->keeps_arguments && process->command_line != NULL)
    {
      capsym_writer_add_process (writing->writer, writing->start, process->pid,
                                 process->command_line);
      command_name = capsym_command_line_dup_name (process->command_line);
    }
  for (const GList *link = uses; link != NULL; link = link->next)
    {
      const Use *use = link->data;

      if (link != uses)
        write_process_name (writing, clamp_time (writing, use->time), use->what);
      else if (g_strcmp0 (command_name, use->what) != 0)
        write_process_name (writing, writing->start, use->what);
    }
}

/* The latest of the names that were written for the process by @time, or else the first. */
static const char *
find_process_name (const Kept *kept, gint64 time)
{
  g_autoptr (GList) uses = g_list_sort (g_hash_table_get_keys (kept->names), compare_uses);
  const char *name = NULL;

  for (const GList *link = uses; link != NULL; link = link->next)
    if (name == NULL || ((const Use *)link->data)->time <= time)
      name = ((const Use *)link->data)->what;
  return name;
}

static void
write_thread_names (const Writing *writing)
{
  const gint32 pid = writing->kept->process->pid;
  g_autoptr (GList) uses
      = g_list_sort (g_hash_table_get_keys (writing->kept->thread_names), compare_uses);

  for (const GList *link = uses; link != NULL; link = link->next)
    {
      const Use *use = link->data;
      const char *process_name
          = use->tid == pid ? find_process_name (writing->kept, use->time) : NULL;
      g_autofree char *name = dup_name (writing, use->what);

      /* Naming the main thread renames the process, which then gets its own name back. */
      const gboolean renames = process_name != NULL && !g_str_equal (process_name, use->what);
      const gint64 time
          = clamp_time (writing, capsym_time_add (clamp_time (writing, use->time), -renames));

      capsym_note_write_thread (writing->writer, time, pid, use->tid, name);
      if (renames)
        write_process_name (writing, clamp_time (writing, capsym_time_add (time, 1)), process_name);
    }
}

/* Oldest first, since inherited maps all get the time of the fork. */
static void
write_maps (const Writing *writing)
{
  const CapsymProcess *process = writing->kept->process;
  g_autoptr (GList) uses
      = g_list_sort (g_hash_table_get_keys (writing->kept->maps), compare_map_uses);

  for (const GList *link = uses; link != NULL; link = link->next)
    {
      const Use *use = link->data;
      CapsymMap map = *(const CapsymMap *)use->what;

      map.pid = process->pid;
      map.time = MAX (MIN (map.time, use->time), process->from);
      capsym_writer_add_map (writing->writer, &map);
    }
}

static void
write_start (const CapsymKeptProcesses *self, const CapsymProcess *process, CapsymWriter *writer)
{
  if (is_kept (self, process->parent))
    capsym_writer_add_fork (writer, process->from, process->parent->pid, process->pid);
  else if (process->from != G_MININT64)
    capsym_note_write (capsym_note_new (), writer, CAPSYM_NOTE_EXEC, process->from, process->pid);
}

void
capsym_kept_processes_write (const CapsymKeptProcesses *self, CapsymWriter *writer,
                             gboolean keeps_arguments)
{
  for (const Kept *kept = self->by_index; kept < self->by_index + self->count; kept++)
    {
      /* Sysprof 45 and later crash on such frames of pid -1. */
      if (kept->process == NULL || kept->process->pid == -1)
        continue;

      const Writing writing
          = { kept, writer, keeps_arguments,
              kept->process->from != G_MININT64
                  ? kept->process->from
                  : MIN (kept->first_time, capsym_writer_get_begin_time (writer)) };

      write_start (self, kept->process, writer);
      write_process_names (&writing);
      write_thread_names (&writing);
      write_maps (&writing);
    }
}
