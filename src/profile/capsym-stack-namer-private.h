/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Turns the stacks of samples into lists of locations. Each thread has a namer of its own. */
#pragma once

#include "capture/capsym-address-cache-private.h"
#include "symbols/capsym-symbolizer-private.h"

/* What tells two stacks apart, besides the names of their functions. Less is faster. */
typedef enum
{
  CAPSYM_DETAIL_MODULE = 1 << 0,
  CAPSYM_DETAIL_LINE = 1 << 1,
  CAPSYM_DETAIL_OFFSET = 1 << 2,  /* of each address in its module */
  CAPSYM_DETAIL_BIAS = 1 << 3,    /* where each module was loaded */
  CAPSYM_DETAIL_PROCESS = 1 << 4, /* its name */
  CAPSYM_DETAIL_THREAD = 1 << 5 | CAPSYM_DETAIL_PROCESS,
  CAPSYM_DETAIL_SAMPLES = 1 << 6, /* each is listed, with its time and thread; needs the process */
  CAPSYM_DETAIL_DATA = 1 << 7,    /* a sample's data address is the leaf of its stack */
} CapsymStackDetail;

/* What an address of a stack was. A field that the detail leaves out is NULL or 0. */
typedef struct
{
  const CapsymFunction *function;
  const CapsymLine *line;
  guint64 offset;               /* in the module */
  guint64 bias;                 /* the address less the offset: where the module was loaded */
  const CapsymFunction *callee; /* its line's, whatever the detail */
} CapsymLocation;

typedef struct
{
  CapsymSymbolizer *symbolizer;
  CapsymStackDetail detail;
  CapsymAddressCache cache; /* its values are ids in `locations` */
  CapsymInterner locations; /* each distinct CapsymLocation met so far */
  guint32 *ids;             /* of the last batch */
  gboolean has_callees;
  GArray *ids_with_data;
} CapsymStackNamer;

/* The namer must not move afterwards. */
void capsym_stack_namer_init (CapsymStackNamer *self, CapsymSymbolizer *symbolizer,
                              CapsymStackDetail detail);
void capsym_stack_namer_clear (CapsymStackNamer *self);

/* Gives each of @stacks the ids of its sample's locations, leaf first. They last until the next
 * call. @samples are some or all of one batch. */
void capsym_stack_namer_read (CapsymStackNamer *self, const CapsymSample *samples, guint n_samples,
                              CapsymInternerKey *stacks);
