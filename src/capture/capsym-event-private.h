/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "base/capsym-private.h"
#include "capture/capsym-event.h"
#include "capture/capsym-stack-ends-private.h"

/* The events of stock frames, which have no note to name them. */
#define CAPSYM_EVENT_UNNAMED "samples"
#define CAPSYM_EVENT_ALLOCATIONS "allocations"
#define CAPSYM_EVENT_TRACES "traces"

/* The states of a thread, in nanoseconds. Together they cover its life. */
#define CAPSYM_EVENT_RUNNING "running"
#define CAPSYM_EVENT_READY "ready"
#define CAPSYM_EVENT_WAIT "wait"

/* Their sum, which is not stored. */
#define CAPSYM_EVENT_WALL "wall"

/* What the time of an event's samples was spent in. */
typedef enum
{
  CAPSYM_SPENT_UNKNOWN, /* any other event */
  CAPSYM_SPENT_RUNNING,
  CAPSYM_SPENT_READY,
  CAPSYM_SPENT_BLOCKED,
  CAPSYM_SPENT_ANYHOW, /* `wall` */
} CapsymTimeSpent;

struct _CapsymEvent
{
  GObject parent_instance;
  char *name;
  CapsymUnit unit;
  gboolean has_weights;
  guint64 frequency;
  guint64 period;
  guint64 n_samples;
  CapsymStackEnds stack_ends; /* numbers of samples */
  guint64 weight;
  guint64 unsampled_weight;
  gboolean is_user_only;  /* its time in the kernel is part of what was not sampled */
  guint64 default_weight; /* of a sample that carries none */
  guint index;            /* in its capture's list */
  CapsymTimeSpent spent;
};

/* Whether the samples of @other count for @self. */
static inline gboolean
capsym_event_includes (const CapsymEvent *self, const CapsymEvent *other)
{
  return self == other
         || (self->spent == CAPSYM_SPENT_ANYHOW && other->spent != CAPSYM_SPENT_UNKNOWN);
}

/* `cpu-clock` and `task-clock` count nanoseconds, however perf spells them. */
CapsymUnit capsym_unit_of_perf_event (const char *name);

/* The stable keyword of a unit. */
const char *capsym_unit_get_keyword (CapsymUnit unit);

/* Whether a person who types @wanted may mean the event @name: `cycles` also stands for
 * `cycles:pp` and `cpu_core/cycles/`. */
gboolean capsym_event_name_matches (const char *name, const char *wanted);

/* Adds the names in @list, which commas separate, to @names. A comma between the slashes of
 * `cpu/event=0x3c,umask=1/` is part of the name. Returns FALSE if a name is empty. */
gboolean capsym_event_names_split (const char *list, GPtrArray *names);
