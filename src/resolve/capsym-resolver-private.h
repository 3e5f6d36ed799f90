/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A resolver names one kind of code. Bundling asks it three things:
 *
 *   claim     Is this address yours, and which addresses and times mean the same? That is a region.
 *   identify  Which module does this region belong to, and what is that module called?
 *   resolve   What are the functions and lines at this module's sampled offsets? */
#pragma once

#include "base/capsym-progress-private.h"
#include "base/worker/capsym-worker-pool-private.h"
#include "files/capsym-file-locator-private.h"
#include "process/capsym-map-kind-private.h"
#include "resolve/capsym-name-cache-private.h"
#include "symbols/capsym-symbol-index-private.h"

/* Every resolver, in the order in which they are offered an address; the last claims any. NAME
 * stands for a `const CapsymResolver capsym_NAME_resolver`. */
#define CAPSYM_RESOLVERS(X)                                                                        \
  X (jitmap)                                                                                       \
  X (settled)                                                                                      \
  X (variable)                                                                                     \
  X (skipped_kernel)                                                                               \
  X (kernel)                                                                                       \
  X (jit)                                                                                          \
  X (elf)                                                                                          \
  X (previous)                                                                                     \
  X (special_map)                                                                                  \
  X (unmapped)

typedef struct _CapsymResolver CapsymResolver;
typedef struct _CapsymModuleJob CapsymModuleJob;
typedef struct _CapsymKernelInputs CapsymKernelInputs;

/* What resolvers work from. All of it is borrowed. */
typedef struct
{
  CapsymCapture *capture;
  const CapsymSymbolOptions *options;
  const CapsymProcessTable *processes;
  CapsymFileLocator *file_locator;
  CapsymKernelInputs *kernel_inputs;
  CapsymWorkerPool *workers;
  const GArray *live_kernel_states;  /* or NULL */
  const CapsymSymbolIndex *previous; /* what the previous bundling stored, or NULL */
  gboolean uses_only_previous;       /* nothing is to be resolved anew, as when merging */
  CapsymNameCache *name_cache;       /* or NULL */
} CapsymResolverInputs;

/* Addresses and times at which one stretch of one module was in memory. Equal regions are one
 * object. */
typedef struct
{
  CapsymSpan span;
  gint32 pid; /* 0 in a context that all processes share */
  CapsymContext context;
  guint64 offset;                /* the module offset of `span.start` */
  const CapsymMapping *previous; /* where the previous bundling put these addresses, or NULL */
  const CapsymResolver *resolver;
  gconstpointer data;   /* the resolver's own */
  CapsymModuleJob *job; /* set once the scan is over */
} CapsymRegion;

/* An address that is offered to the resolvers in turn. */
typedef struct
{
  guint64 address;
  gint64 time;
  const CapsymProcess *process; /* NULL outside user space, or if the pid is unknown */
  CapsymRegion region;          /* the answer so far */
  guint64 offset;               /* the module offset of `address`; at first, the address itself */

  /* Set by capsym_address_query_get_map(). */
  gboolean has_looked_for_map;
  const CapsymMap *map;
  CapsymMapKind map_kind; /* CAPSYM_MAP_ANONYMOUS where there is no map */
} CapsymAddressQuery;

/* Regions of one resolver with the same `source` are one module. */
typedef struct
{
  gconstpointer source;
  CapsymModuleKind kind;
  const char *path;        /* what the module is called */
  gboolean differs_by_pid; /* the same offset is other code in each process */
} CapsymModuleIdentity;

typedef struct
{
  CapsymModule *module; /* with one offset range for each sampled offset, sorted */
  const CapsymSymbolOptions *options;
  CapsymProgress *progress;
  const CapsymResolverInputs *inputs;
  gconstpointer source;         /* from its CapsymModuleIdentity */
  const CapsymModule *previous; /* what the previous bundling stored for it, or NULL */
} CapsymResolveRequest;

struct _CapsymResolver
{
  /* Optional: what `claim` keeps during one bundling. It outlasts the regions. */
  gpointer (*new_state) (const CapsymResolverInputs *inputs);
  GDestroyNotify free_state;

  /* Returns whether the address is this resolver's. If so, it sets `region.data` and `offset`.
   * Either way it narrows `region.span` to where and when its answer is the same. Several threads
   * call it at once. */
  gboolean (*claim) (gpointer state, const CapsymResolverInputs *inputs, CapsymAddressQuery *query);

  /* One thread calls it, once for each region. */
  CapsymModuleIdentity (*identify) (const CapsymResolverInputs *inputs, const CapsymRegion *region);

  /* Gives each offset range what function and line it can, and records in the module where names
   * came from and why any are missing. A range that is left without a function gets a placeholder.
   * Modules are resolved in parallel. What needs libdw or the demangler goes to `inputs->workers`.
   */
  void (*resolve) (const CapsymResolveRequest *request);

  /* Optional: a warning for the user once all is resolved, or NULL. */
  const char *(*get_warning) (gconstpointer state);

  /* Stock readers name these addresses from the capture's frames, so they get no symbol record. */
  gboolean is_named_by_frames;
};

#define CAPSYM_DECLARE_RESOLVER(name) extern const CapsymResolver capsym_##name##_resolver;
CAPSYM_RESOLVERS (CAPSYM_DECLARE_RESOLVER)

/* The map that held the address, or NULL. Narrows the region to it. */
static inline const CapsymMap *
capsym_address_query_get_map (CapsymAddressQuery *self)
{
  if (self->has_looked_for_map)
    return self->map;

  if (self->process != NULL)
    self->map
        = capsym_process_find_map (self->process, self->address, self->time, &self->region.span);
  self->map_kind = self->map != NULL ? capsym_map_get_kind (self->map) : CAPSYM_MAP_ANONYMOUS;
  self->has_looked_for_map = TRUE;
  return self->map;
}

/* Whether the previous bundling had something to name these addresses from. */
static inline gboolean
capsym_region_had_names (const CapsymRegion *self)
{
  return self->previous != NULL && self->previous->module->names_from != NULL;
}
