/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perf/capsym-thread-stacks-private.h"

#include "capture/capsym-stack-private.h"
#include "process/capsym-map-kind-private.h"

typedef struct
{
  CapsymRange reserved;
  CapsymMap stack; /* empty until part of `reserved` is opened */
} Creator;

struct _CapsymThreadStacks
{
  GHashTable *creators; /* by tid */
};

CapsymThreadStacks *
capsym_thread_stacks_new (void)
{
  const CapsymThreadStacks self = { g_hash_table_new_full (NULL, NULL, NULL, g_free) };
  return g_memdup2 (&self, sizeof self);
}

void
capsym_thread_stacks_free (CapsymThreadStacks *self)
{
  g_hash_table_unref (self->creators);
  g_free (self);
}

static void
notice_map (CapsymThreadStacks *self, const CapsymPerfRecord *record)
{
  const CapsymMap *map = &record->mmap.map;
  Creator *creator = g_hash_table_lookup (self->creators, GINT_TO_POINTER (record->tid));

  if (record->mmap.is_reserved)
    g_hash_table_insert (self->creators, GINT_TO_POINTER (record->tid),
                         g_memdup2 (&(Creator){ { map->start, map->end } }, sizeof (Creator)));
  else if (creator != NULL && map->start > creator->reserved.start
           && map->start < creator->reserved.end
           && map->start - creator->reserved.start <= CAPSYM_MAX_STACK_GUARD_SIZE)
    creator->stack = (CapsymMap){ .pid = map->pid,
                                  .time = capsym_time_add (map->time, 1),
                                  .start = map->start,
                                  .end = MIN (map->end, creator->reserved.end),
                                  .path = CAPSYM_STACK_PATH };
}

void
capsym_thread_stacks_notice (CapsymThreadStacks *self, const CapsymPerfRecord *record,
                             CapsymWriter *writer)
{
  if (record->type == PERF_RECORD_MMAP2 && !record->mmap.is_executable
      && capsym_map_get_kind (&record->mmap.map) == CAPSYM_MAP_ANONYMOUS)
    notice_map (self, record);
  else if (record->type == PERF_RECORD_EXIT)
    g_hash_table_remove (self->creators, GINT_TO_POINTER (record->tid));
  else if (record->type == PERF_RECORD_FORK && record->pid == record->parent.pid)
    {
      const Creator *creator
          = g_hash_table_lookup (self->creators, GINT_TO_POINTER (record->parent.tid));

      if (creator != NULL && creator->stack.end != 0)
        capsym_writer_add_map (writer, &creator->stack);
      g_hash_table_remove (self->creators, GINT_TO_POINTER (record->parent.tid));
    }
}
