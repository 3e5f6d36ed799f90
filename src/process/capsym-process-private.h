/* One address space: a pid from a fork or an exec up to the next one. */
#pragma once

#include "base/capsym-timed-range-map-private.h"
#include "capture/capsym-map.h"

typedef struct _CapsymProcess CapsymProcess;

struct _CapsymProcess
{
  guint index; /* among all processes, which are ordered by unsigned pid and then time */
  gint32 pid;
  gint64 from; /* G_MININT64 where its start was not recorded */
  gint64 until;
  const CapsymProcess *parent; /* whose mappings at `from` it inherited */
  const CapsymProcess *heir; /* itself, or the nearest ancestor whose parent has maps or is none */
  gboolean began_by_exec;
  gboolean has_exited; /* its main thread, at least */
  gboolean has_frames; /* a process, map or exit frame, which stock readers need */
  GPtrArray *maps;     /* its own CapsymMap, by time */
  GArray *names;
  const CapsymTimedRangeMap *gaps; /* the capture's, or NULL */
  CapsymTimedRangeMap *history;
  CapsymTimedRangeMap *early_history; /* the first snapshot, for the time just before it */
};

CapsymProcess *capsym_process_new (gint32 pid, gint64 from);
void capsym_process_free (CapsymProcess *self);

/* These take frames in time order, and borrow from them. */
void capsym_process_add_map (CapsymProcess *self, const CapsymMap *map);
void capsym_process_add_command_line (CapsymProcess *self, gint64 time, const char *command_line);
void capsym_process_add_name (CapsymProcess *self, gint64 time, const char *name);
void capsym_process_seal (CapsymProcess *self);

/* Also narrows @span to where and when the answer is the same. */
const CapsymMap *capsym_process_find_map (const CapsymProcess *self, guint64 address, gint64 time,
                                          CapsymSpan *span);

/* The program's short name, as raw bytes, or NULL if it was never recorded. */
const char *capsym_process_get_name (const CapsymProcess *self, gint64 time);
