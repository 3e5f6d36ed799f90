/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Writes the waits of one thread as samples. A long wait is one sample, with its own stack or with
 * none. Short waits are too many to catch each one's stack, so they are sampled: those that were
 * caught also stand for those of about the same length and time that were not. */
#pragma once

#include "capture/capsym-writer-private.h"

/* How often a live recording looks for blocked threads, on average. */
#define CAPSYM_SNAPSHOT_INTERVAL_NS CAPSYM_NS_PER_MS

/* A wait of this length or more shares its time with no other, unless it is one of a crowd. */
#define CAPSYM_LONG_WAIT_NS (4 * CAPSYM_NS_PER_MS)

/* The capture's events for the three states of a thread. */
typedef struct
{
  CapsymWriter *writer;
  guint running_id;
  guint ready_id;
  guint wait_id;
} CapsymStateEvents;

typedef struct
{
  GBytes *addresses; /* NULL if it was not caught */
  CapsymStackEnd end;
  gint64 snapshot_ns; /* how long it took to read from /proc, or 0 if the kernel sampled it */
} CapsymWaitStack;

/* The time from one switch out of a thread to the next switch in. */
typedef struct
{
  gint64 start;
  gint64 blocked_ns; /* 0 if the thread was preempted */
  gint64 ready_ns;   /* what follows the blocked part */
  gboolean is_preemption;
  gboolean is_in_crowd; /* there were too many waits for a snapshot each */
  gint32 cpu;
  CapsymWaitStack stack;
} CapsymWait;

typedef struct
{
  const CapsymStateEvents *events;
  gint32 pid;
  gint32 tid;
  GArray *pools; /* of short waits, or NULL */
} CapsymWaitWriter;

/* Takes the wait's stack. Waits come in time order. */
void capsym_wait_writer_add (CapsymWaitWriter *self, const CapsymWait *wait);

/* Writes the short waits that it still holds, and frees them. */
void capsym_wait_writer_flush (CapsymWaitWriter *self);
