/* What one thread counts of a capture's stacks, under numbers of its own. */
#pragma once

#include "profile/capsym-stacks-private.h"

typedef struct
{
  const CapsymStackReader *reader;
  const CapsymFilter *filter;
  CapsymFrameType type; /* of the frames that count */
  CapsymStackNamer locator;
  CapsymInterner threads;
  GArray *thread_tasks;  /* guint32 by thread: its task, or G_MAXUINT32 if it is left out */
  CapsymInterner tasks;  /* CapsymTask */
  GStringChunk *names;   /* of the tasks */
  CapsymInterner stacks; /* of locations, leaf first */
  CapsymInterner pairs;  /* a task and a stack */
  GArray *rows;          /* CapsymTaskStack, by pair or, where there is only one task, by stack */
} CapsymStackCounter;

void capsym_stack_counter_init (CapsymStackCounter *self, const CapsymStackReader *reader,
                                const CapsymFilter *filter, CapsymStackDetail keep);
void capsym_stack_counter_clear (CapsymStackCounter *self);
void capsym_stack_counter_add (CapsymStackCounter *self, const CapsymFrame *frames, guint n_frames);
