#include "process/capsym-process-private.h"

#include "base/capsym-text-private.h"
#include "process/capsym-gaps-private.h"

/* Stock recorders read /proc after sampling has begun, one line at a time. */
#define SNAPSHOT_MAX_DELAY_NS (10 * CAPSYM_NS_PER_SECOND)
#define SNAPSHOT_MAX_GAP_NS (10 * CAPSYM_NS_PER_MS)

/* The kernel cuts a thread's name to this. */
#define COMM_LENGTH 15

typedef struct
{
  gint64 time;
  char *text;
} Name;

static void
clear_name (gpointer data)
{
  g_free (((Name *)data)->text);
}

CapsymProcess *
capsym_process_new (gint32 pid, gint64 from)
{
  CapsymProcess *self = g_new0 (CapsymProcess, 1);

  self->pid = pid;
  self->from = from;
  self->until = G_MAXINT64;
  self->maps = g_ptr_array_new ();
  self->names = g_array_new (FALSE, FALSE, sizeof (Name));
  g_array_set_clear_func (self->names, clear_name);
  return self;
}

void
capsym_process_free (CapsymProcess *self)
{
  g_ptr_array_unref (self->maps);
  g_array_unref (self->names);
  g_clear_pointer (&self->history, capsym_timed_range_map_free);
  g_clear_pointer (&self->early_history, capsym_timed_range_map_free);
  g_free (self);
}

void
capsym_process_add_map (CapsymProcess *self, const CapsymMap *map)
{
  g_ptr_array_add (self->maps, (gpointer)map);
}

void
capsym_process_add_name (CapsymProcess *self, gint64 time, const char *name)
{
  const char *before
      = self->names->len > 0 ? g_array_index (self->names, Name, self->names->len - 1).text : "";

  /* A command line may have given the whole of a name that the kernel cut. */
  if (*name == '\0' || (strlen (name) == COMM_LENGTH && g_str_has_prefix (before, name)))
    return;

  const Name entry = { time, g_strdup (name) };
  g_array_append_val (self->names, entry);
}

void
capsym_process_add_command_line (CapsymProcess *self, gint64 time, const char *command_line)
{
  /* The frame may hold only a thread's name, in which spaces and slashes mean nothing. */
  if (strlen (command_line) <= COMM_LENGTH && *command_line != '/' && *command_line != '.')
    {
      capsym_process_add_name (self, time, command_line);
      return;
    }

  g_autofree char *program = g_strndup (command_line, strcspn (command_line, " "));
  capsym_process_add_name (self, time, capsym_path_get_name (program));
}

/* The leading maps that read like /proc/PID/maps: in address order, and written at once. */
static guint
count_snapshot_maps (const CapsymProcess *self)
{
  const CapsymMap *previous = NULL;
  gboolean has_stack = FALSE;
  guint count = 0;

  for (; count < self->maps->len; count++)
    {
      const CapsymMap *map = self->maps->pdata[count];
      if (previous != NULL
          && (map->start < previous->end
              || capsym_time_between (previous->time, map->time) > SNAPSHOT_MAX_GAP_NS))
        break;
      has_stack |= g_str_equal (map->path, "[stack]");
      previous = map;
    }

  /* Where the start was seen, first maps are news, unless they list what only /proc does. */
  return self->from == G_MININT64 || (has_stack && !self->began_by_exec) ? count : 0;
}

static CapsymTimedRangeMap *
build_history (const CapsymProcess *self, guint n_maps, gint64 shift_ns)
{
  if (n_maps == 0)
    return NULL;

  CapsymTimedRangeMap *history = capsym_timed_range_map_new ();
  for (guint i = 0; i < n_maps; i++)
    {
      const CapsymMap *map = self->maps->pdata[i];
      capsym_timed_range_map_add (history, map->start, map->end,
                                  capsym_time_add (map->time, shift_ns), map);
    }
  capsym_timed_range_map_seal (history);
  return history;
}

void
capsym_process_seal (CapsymProcess *self)
{
  self->history = build_history (self, self->maps->len, 0);
  self->early_history = build_history (self, count_snapshot_maps (self), -SNAPSHOT_MAX_DELAY_NS);
}

static const CapsymMap *
find_own_map (const CapsymProcess *self, guint64 address, gint64 time, CapsymSpan *span)
{
  const CapsymMap *map = capsym_timed_range_map_lookup (self->history, address, time, span);
  return map != NULL ? map
                     : capsym_timed_range_map_lookup (self->early_history, address, time, span);
}

static const CapsymMap *
find_inherited_map (const CapsymProcess *self, guint64 address, CapsymSpan *span)
{
  const CapsymMap *map = NULL;

  self = self->heir;
  for (guint n = 0; map == NULL && self->parent != NULL && n < CAPSYM_MAX_GENERATIONS; n++)
    {
      CapsymSpan inherited = CAPSYM_SPAN_ALL;
      map = find_own_map (self->parent, address, self->from, &inherited);
      capsym_span_narrow_addresses (span, inherited.start, inherited.last);
      self = self->parent->heir;
    }
  return map;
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
  if (map == NULL)
    map = find_inherited_map (self, address, span);
  return map != NULL && capsym_span_has_time (&between_gaps, map->time) ? map : NULL;
}

const char *
capsym_process_get_name (const CapsymProcess *self, gint64 time)
{
  const Name *names = (const Name *)self->names->data;
  guint low = 0, high = self->names->len;

  if (high == 0)
    return NULL;
  while (high - low > 1)
    {
      const guint middle = low + (high - low) / 2;
      if (names[middle].time <= time)
        low = middle;
      else
        high = middle;
    }
  return names[low].text;
}
