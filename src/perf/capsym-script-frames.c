/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perf/capsym-script-frames-private.h"

#include "capture/capsym-stack-private.h"
#include "process/capsym-map-kind-private.h"

/* No thread's stack is larger. */
#define MAX_STACK_SIZE (1024 * CAPSYM_MIB)

static void
append (GArray *addresses, guint64 address)
{
  g_array_append_val (addresses, address);
}

/* Appends the frames from *@next on whose anchors are below @limit. Returns whether there were any.
 */
static gboolean
append_below (GArray *addresses, const GArray *frames, guint *next, guint64 limit)
{
  const guint first = *next;

  for (; *next < frames->len && g_array_index (frames, CapsymScriptFrame, *next).anchor < limit;
       ++*next)
    append (addresses, g_array_index (frames, CapsymScriptFrame, *next).address);
  return *next > first;
}

/* Under `python -X perf` the loop is called through generated code that has the function's name. */
static gboolean
is_trampoline (const CapsymProcess *process, guint64 address)
{
  const CapsymMap *map = capsym_process_find_current_map (process, address - 1);
  return map != NULL && capsym_map_get_kind (map) == CAPSYM_MAP_ANONYMOUS;
}

static gboolean
are_on_stack (const GArray *frames, guint64 sp)
{
  guint64 previous = sp;

  for (guint i = 0; i < frames->len; i++)
    {
      const guint64 anchor = g_array_index (frames, CapsymScriptFrame, i).anchor;

      if (anchor < previous || anchor - sp > MAX_STACK_SIZE)
        return FALSE;
      previous = anchor;
    }
  return sp != 0;
}

GArray *
capsym_script_frames_insert (const GArray *frames, const CapsymWalk *walk,
                             const CapsymProcess *process, gboolean is_cut)
{
  if (process == NULL || !are_on_stack (frames, walk->stack_address))
    return NULL;

  g_autoptr (GArray) addresses = g_array_new (FALSE, FALSE, sizeof (guint64));
  gboolean has_positions = TRUE, was_loop = FALSE;
  guint next = 0;

  /* A function's part of the stack ends where its caller's begins. */
  for (guint i = 0; i < walk->n_frames; i++)
    {
      const CapsymStackFrame *native = &walk->frames[i];
      const guint64 end = i + 1 < walk->n_frames ? native[1].sp : 0;
      const gboolean follows_loop = was_loop;

      has_positions &= end != 0 || i + 1 == walk->n_frames;
      was_loop = has_positions && append_below (addresses, frames, &next, end);
      if (was_loop || (follows_loop && is_trampoline (process, native->address)))
        continue;
      if (native->is_exact && i > 0)
        append (addresses, CAPSYM_MARKER_USER);
      append (addresses, native->address);
    }

  /* The interpreter still knows the callers where the native stack is cut. */
  if (has_positions && is_cut)
    append_below (addresses, frames, &next, G_MAXUINT64);
  return next == frames->len || !has_positions ? g_steal_pointer (&addresses) : NULL;
}
