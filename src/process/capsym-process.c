/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "process/capsym-process-private.h"

#include "process/capsym-gaps-private.h"
#include "process/capsym-name-history-private.h"

/* How late a stock recorder may read /proc/PID/maps, and how long it takes for one line. */
#define LISTING_MAX_DELAY_NS (10 * CAPSYM_NS_PER_SECOND)
#define LISTING_MAX_STEP_NS (10 * CAPSYM_NS_PER_MS)

CapsymProcess *
capsym_process_new (gint32 pid, gint64 from, CapsymProcess *parent)
{
  CapsymProcess *self = g_new (CapsymProcess, 1);

  *self
      = (CapsymProcess){ .pid = pid,
                         .from = from,
                         .until = G_MAXINT64,
                         .parent = parent,
                         .maps = g_ptr_array_new_with_free_func ((GDestroyNotify)capsym_map_free) };
  g_ref_count_init (&self->ref_count);
  if (parent != NULL)
    g_ref_count_inc (&parent->ref_count);
  return self;
}

void
capsym_process_unref (CapsymProcess *self)
{
  /* A loop, since a chain of forks can be too long for recursion. */
  while (self != NULL && g_ref_count_dec (&self->ref_count))
    {
      g_autofree CapsymProcess *ended = self;

      g_ptr_array_unref (ended->maps);
      g_clear_pointer (&ended->maps_by_address, capsym_timed_range_map_free);
      g_clear_pointer (&ended->backdated_maps, capsym_timed_range_map_free);
      g_clear_pointer (&ended->names, g_array_unref);
      g_clear_pointer (&ended->thread_names, g_hash_table_unref);
      self = ended->parent;
    }
}

void
capsym_process_add_map (CapsymProcess *self, const CapsymMap *map)
{
  CapsymMap *copy = capsym_map_copy (map);

  if (self->maps_by_address == NULL)
    self->maps_by_address = capsym_timed_range_map_new ();
  g_ptr_array_add (self->maps, copy);
  capsym_timed_range_map_add (self->maps_by_address, map->start, map->end, map->time, copy);
}

void
capsym_process_index_maps (CapsymProcess *self)
{
  if (self->maps_by_address != NULL)
    capsym_timed_range_map_build_index (self->maps_by_address);
  if (self->parent != NULL)
    self->mapped_ancestor = self->parent->maps->len > 0
                                ? (CapsymAncestor){ self->parent, self->from }
                                : self->parent->mapped_ancestor;
}

/* The leading maps that read like /proc/PID/maps: in address order, and written at once. */
static guint
count_listed_maps (const CapsymProcess *self)
{
  const CapsymMap *previous = NULL;
  gboolean has_stack = FALSE;
  guint count = 0;

  for (; count < self->maps->len; count++)
    {
      const CapsymMap *map = self->maps->pdata[count];

      if (previous != NULL
          && (map->start < previous->end
              || capsym_time_between (previous->time, map->time) > LISTING_MAX_STEP_NS))
        break;
      has_stack |= g_str_equal (map->path, "[stack]");
      previous = map;
    }

  /* If the process's start was recorded, its first maps are real mmap() calls. The exception is a
   * fork followed by a map of the stack, which only /proc lists. */
  return self->from == G_MININT64 || (has_stack && self->before_exec == NULL) ? count : 0;
}

void
capsym_process_backdate_first_maps (CapsymProcess *self)
{
  const guint count = count_listed_maps (self);

  if (count == 0)
    return;

  self->backdated_maps = capsym_timed_range_map_new ();
  for (guint i = 0; i < count; i++)
    {
      const CapsymMap *map = self->maps->pdata[i];

      capsym_timed_range_map_add (self->backdated_maps, map->start, map->end,
                                  capsym_time_add (map->time, -LISTING_MAX_DELAY_NS), map);
    }
  capsym_timed_range_map_build_index (self->backdated_maps);
}

gboolean
capsym_ancestor_iter_next (CapsymAncestorIter *iter)
{
  const CapsymProcess *child = iter->at.process;

  if (child == NULL || iter->n_steps++ == CAPSYM_MAX_GENERATIONS)
    iter->at.process = NULL;
  else if (iter->ancestry == CAPSYM_ANCESTORS_WITH_MAPS)
    iter->at = child->mapped_ancestor;
  else if (iter->ancestry == CAPSYM_ANCESTORS_ALL && child->before_exec != NULL)
    iter->at = (CapsymAncestor){ child->before_exec, child->from };
  else
    iter->at = (CapsymAncestor){ child->parent, child->from };
  return iter->at.process != NULL;
}

static const CapsymMap *
find_own_map (const CapsymProcess *self, guint64 address, gint64 time, CapsymSpan *span)
{
  const CapsymMap *map = capsym_timed_range_map_lookup (self->maps_by_address, address, time, span);

  return map != NULL ? map
                     : capsym_timed_range_map_lookup (self->backdated_maps, address, time, span);
}

const CapsymMap *
capsym_process_find_map (const CapsymProcess *self, guint64 address, gint64 time, CapsymSpan *span)
{
  CapsymSpan between_gaps = CAPSYM_SPAN_ALL;
  const gboolean is_in_gap = capsym_gaps_contain (self->gaps, time, &between_gaps);

  capsym_span_narrow_times (span, self->from, self->until);
  capsym_span_narrow_times (span, between_gaps.from, between_gaps.until);
  if (is_in_gap)
    return NULL;

  const CapsymMap *map = find_own_map (self, address, time, span);
  CapsymAncestorIter ancestors = capsym_process_iter_ancestors (self, CAPSYM_ANCESTORS_WITH_MAPS);

  while (map == NULL && capsym_ancestor_iter_next (&ancestors))
    {
      CapsymSpan inherited = CAPSYM_SPAN_ALL;

      map = find_own_map (ancestors.at.process, address, ancestors.at.time, &inherited);
      capsym_span_narrow_addresses (span, inherited.start, inherited.last);
    }
  return map != NULL && capsym_span_has_time (&between_gaps, map->time) ? map : NULL;
}

static int
compare_maps (gconstpointer a, gconstpointer b)
{
  const CapsymMap *left = *(const CapsymMap *const *)a, *right = *(const CapsymMap *const *)b;

  return left->start != right->start ? CAPSYM_COMPARE (left->start, right->start)
                                     : CAPSYM_COMPARE (left->time, right->time);
}

GPtrArray *
capsym_process_list_maps (const CapsymProcess *self)
{
  GPtrArray *maps = g_ptr_array_new ();
  CapsymAncestorIter ancestors = capsym_process_iter_ancestors (self, CAPSYM_ANCESTORS_WITH_MAPS);

  g_ptr_array_extend (maps, self->maps, NULL, NULL);
  while (capsym_ancestor_iter_next (&ancestors))
    for (guint i = 0; i < ancestors.at.process->maps->len; i++)
      {
        CapsymMap *map = ancestors.at.process->maps->pdata[i];

        if (capsym_process_find_map (self, map->start, self->from, &CAPSYM_SPAN_ALL) == map
            || capsym_process_find_map (self, map->end - 1, self->from, &CAPSYM_SPAN_ALL) == map)
          g_ptr_array_add (maps, map);
      }
  g_ptr_array_sort (maps, compare_maps);
  return maps;
}

void
capsym_process_add_name (CapsymProcess *self, gint64 time, const char *name)
{
  if (name == NULL || *name == '\0')
    return;

  /* The first name also stands for the samples that were taken before it was recorded. */
  if (self->names == NULL)
    capsym_name_history_add (self->names = capsym_name_history_new (), G_MININT64, name);
  else
    capsym_name_history_add (self->names, time, name);
}

void
capsym_process_add_thread_name (CapsymProcess *self, gint32 tid, gint64 time, const char *name)
{
  if (self->thread_names == NULL)
    self->thread_names = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify)g_array_unref);

  GArray *history = g_hash_table_lookup (self->thread_names, GINT_TO_POINTER (tid));

  if (history == NULL)
    g_hash_table_insert (self->thread_names, GINT_TO_POINTER (tid),
                         history = capsym_name_history_new ());
  capsym_name_history_add (history, time, name);
}

const char *
capsym_process_get_name (const CapsymProcess *self, gint64 time)
{
  return capsym_name_history_find (self->names, time);
}

const char *
capsym_process_get_thread_name (const CapsymProcess *self, gint32 tid, gint64 time)
{
  const char *name = self->thread_names != NULL ? capsym_name_history_find (
                         g_hash_table_lookup (self->thread_names, GINT_TO_POINTER (tid)), time)
                                                : NULL;

  return name != NULL ? name : capsym_process_get_name (self, time);
}
