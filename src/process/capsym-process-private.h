/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A process is one pid from a fork or an exec up to the next, so it has one address space. It knows
 * what was mapped where and when, and what it and its threads were called.
 *
 * A recording builds processes as its records arrive (CapsymLiveProcesses), and a reader builds
 * them from a whole capture (CapsymProcessTable). Any thread may read one while none changes it. */
#pragma once

#include "base/capsym-timed-range-map-private.h"
#include "capture/capsym-map.h"

typedef struct _CapsymProcess CapsymProcess;

/* A process as it was at some time. */
typedef struct
{
  const CapsymProcess *process; /* or NULL */
  gint64 time;
} CapsymAncestor;

struct _CapsymProcess
{
  grefcount ref_count;
  gint32 pid;
  gint64 from; /* G_MININT64 where its start was not recorded */
  gint64 until;
  CapsymProcess *parent;          /* that it was forked from, or NULL */
  CapsymAncestor mapped_ancestor; /* the nearest fork ancestor with maps of its own */

  GPtrArray *maps; /* the CapsymMap that it made itself, in the order of their addition */
  CapsymTimedRangeMap *maps_by_address;

  /* Only a CapsymProcessTable sets the rest. */
  guint index;                         /* in the table */
  const CapsymProcess *before_exec;    /* the same pid's process that executed this one, or NULL */
  CapsymTimedRangeMap *backdated_maps; /* see capsym_process_backdate_first_maps() */
  const CapsymTimedRangeMap *gaps;     /* the capture's, or NULL */
  const char *command_line;            /* the first recorded, or NULL; borrowed from the capture */
  GArray *names;                       /* a name history, or NULL */
  GHashTable *thread_names;            /* a name history for each tid, or NULL */
  gboolean has_exited;                 /* its main thread has ended; others may live */
  gboolean has_frames; /* it has a process, map or exit frame, as stock readers need */
};

/* @parent may be NULL. */
CapsymProcess *capsym_process_new (gint32 pid, gint64 from, CapsymProcess *parent);

/* Takes NULL. */
void capsym_process_unref (CapsymProcess *self);

/* Copies @map, which hides what it overlaps from its time on. */
void capsym_process_add_map (CapsymProcess *self, const CapsymMap *map);

/* Prepares look-ups for the maps added so far. To be called for a parent before its children. */
void capsym_process_index_maps (CapsymProcess *self);

/* Stock recorders read /proc/PID/maps after sampling has begun. If the first maps look like such a
 * listing, this makes them hold for the seconds before their time too. */
void capsym_process_backdate_first_maps (CapsymProcess *self);

/* Its own map or one that it inherited. Also narrows @span to where and when that holds. */
const CapsymMap *capsym_process_find_map (const CapsymProcess *self, guint64 address, gint64 time,
                                          CapsymSpan *span);

/* The latest map at @address. @self may be NULL. */
static inline const CapsymMap *
capsym_process_find_current_map (const CapsymProcess *self, guint64 address)
{
  return self != NULL ? capsym_process_find_map (self, address, G_MAXINT64, &CAPSYM_SPAN_ALL)
                      : NULL;
}

/* Its own maps and those that it inherited, by address and time. They are borrowed. */
GPtrArray *capsym_process_list_maps (const CapsymProcess *self);

/* Names are raw bytes, and are added in time order. */
void capsym_process_add_name (CapsymProcess *self, gint64 time, const char *name);
void capsym_process_add_thread_name (CapsymProcess *self, gint32 tid, gint64 time,
                                     const char *name);

/* The program's short name, or NULL if none was recorded. */
const char *capsym_process_get_name (const CapsymProcess *self, gint64 time);

/* A thread without a recorded name at @time has that of its process. */
const char *capsym_process_get_thread_name (const CapsymProcess *self, gint32 tid, gint64 time);

typedef enum
{
  CAPSYM_ANCESTORS_BY_FORK,   /* those whose memory the process inherited */
  CAPSYM_ANCESTORS_WITH_MAPS, /* the same, skipping those that mapped nothing themselves */
  CAPSYM_ANCESTORS_ALL,       /* also past an exec, as namespaces and mounts are inherited */
} CapsymAncestry;

/* Walks from a process to its ancestors, nearest first, up to CAPSYM_MAX_GENERATIONS. */
typedef struct
{
  CapsymAncestor at; /* its time is when the descendant split off from it */
  CapsymAncestry ancestry;
  guint n_steps;
} CapsymAncestorIter;

static inline CapsymAncestorIter
capsym_process_iter_ancestors (const CapsymProcess *self, CapsymAncestry ancestry)
{
  return (CapsymAncestorIter){ { self, self->until }, ancestry };
}

gboolean capsym_ancestor_iter_next (CapsymAncestorIter *iter);
