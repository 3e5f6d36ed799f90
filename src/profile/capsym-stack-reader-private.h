/* Reads a capture's stacks as lists of locations, from the capture alone, on any thread. */
#pragma once

#include "base/capsym-interner-private.h"
#include "symbols/capsym-symbolizer-private.h"

/* What tells two stacks apart, besides the names in them. The less, the faster. */
typedef enum
{
  CAPSYM_KEEP_MODULE = 1 << 0,
  CAPSYM_KEEP_LINE = 1 << 1,
  CAPSYM_KEEP_OFFSET = 1 << 2,
  CAPSYM_KEEP_BIAS = 1 << 3,
  CAPSYM_KEEP_PROCESS = 1 << 4, /* its name */
  CAPSYM_KEEP_THREAD = 1 << 5 | CAPSYM_KEEP_PROCESS,
} CapsymStackDetail;

/* What is not kept is NULL or 0. */
typedef struct
{
  const CapsymFunction *function;
  const CapsymLine *line;
  guint64 offset; /* in the module */
  guint64 bias;   /* the address less the offset */
} CapsymLocation;

typedef struct
{
  CapsymCapture *capture;
  CapsymProcessTable *processes;
  CapsymSymbolizer *names;
  const CapsymFunction *unknown; /* stands in for a stack without addresses */
} CapsymStackReader;

CapsymStackReader *capsym_stack_reader_new (CapsymCapture *capture);
void capsym_stack_reader_free (CapsymStackReader *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymStackReader, capsym_stack_reader_free)

/* @worker is below the number of workers, and no two threads have the same. */
typedef void (*CapsymStackFunc) (const CapsymFrame *frames, guint n_frames, guint worker,
                                 gpointer user_data);

/* Calls @func for all samples, traces and allocations, up to CAPSYM_BATCH_SIZE at a time, on
 * several threads and in no order. */
gboolean capsym_stack_reader_foreach (const CapsymStackReader *self, guint n_workers,
                                      CapsymStackFunc func, gpointer user_data,
                                      GCancellable *cancellable, GError **error);

/* One thread's means of naming stacks. */
typedef struct
{
  CapsymSymbolizer *names;
  CapsymStackDetail keep;
  CapsymInterner locations; /* each distinct CapsymLocation met so far */
  GHashTable *caches;       /* by pid */
  guint32 *words;           /* of the last batch */
} CapsymStackNamer;

void capsym_stack_namer_init (CapsymStackNamer *self, const CapsymStackReader *reader,
                              CapsymStackDetail keep);
void capsym_stack_namer_clear (CapsymStackNamer *self);

/* Each of @stacks gets ids of locations, leaf first, which last until the next call. @frames are of
 * one batch, and so of one window. */
void capsym_stack_namer_read (CapsymStackNamer *self, const CapsymFrame *frames, guint n_frames,
                              CapsymInternerKey *stacks);
