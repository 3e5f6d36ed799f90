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
};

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
