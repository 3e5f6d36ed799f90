/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Adds up the weight of each distinct stack among the samples that one worker thread reads. Its
 * ids are its own; capsym-stacks.c combines the counters of all workers. */
#pragma once

#include "profile/capsym-stacks-private.h"

typedef struct
{
  const CapsymFilter *filter;
  const CapsymMetric *metrics;
  guint *event_metrics; /* by the index of an event: that of its own metric, or G_MAXUINT */
  guint wall_metric;    /* the index of the metric of `wall`, or G_MAXUINT */
  CapsymStackNamer namer;

  CapsymInterner threads; /* each thread under each of its names, for each metric */
  GArray *thread_tasks;   /* guint32 by thread: its task, or G_MAXUINT32 if the filter drops it */
  GArray *shown_threads;  /* CapsymTask by thread */
  GArray *samples;        /* CapsymTimedSample, if the detail has them */
  CapsymInterner tasks;   /* CapsymTask */
  GStringChunk *names;    /* of the tasks */
  CapsymInterner stacks;  /* read them with capsym_stack_counter_get_stack() */
  CapsymInterner pairs;   /* a task and a stack */
  GArray *rows;           /* CapsymTaskStack, by pair or, without tasks, by stack */
  GArray *words;          /* guint32: the keys for `stacks` of the last batch */
} CapsymStackCounter;

typedef struct
{
  const guint32 *locations; /* ids, leaf first */
  guint depth;
  CapsymStackEnd end;
  CapsymTimeSpent spent;
} CapsymCountedStack;

/* A key in `stacks` is a word with the stack's end and its event's `spent`, and then its
 * locations. */
static inline CapsymCountedStack
capsym_stack_counter_get_stack (const CapsymStackCounter *self, guint id)
{
  const guint32 *words = capsym_interner_get (&self->stacks, id);

  return (CapsymCountedStack){ words + 1, capsym_interner_get_n_words (&self->stacks, id) - 1,
                               words[0] % CAPSYM_N_STACK_ENDS, words[0] / CAPSYM_N_STACK_ENDS };
}

/* The counter must not move afterwards. */
void capsym_stack_counter_init (CapsymStackCounter *self, CapsymSymbolizer *symbolizer,
                                const CapsymFilter *filter, const GArray *metrics,
                                CapsymStackDetail detail);
void capsym_stack_counter_clear (CapsymStackCounter *self);

/* Frees what only adding needs. */
void capsym_stack_counter_finish (CapsymStackCounter *self);

/* Takes one batch. */
void capsym_stack_counter_add (CapsymStackCounter *self, const CapsymSample *samples,
                               guint n_samples);
