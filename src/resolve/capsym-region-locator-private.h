/* What was at any address of a capture at any time: a file's map, a JIT's function, a part of a
 * kernel. Any thread may ask. */
#pragma once

#include "resolve/jit/capsym-jit-private.h"
#include "resolve/kernel/capsym-kernel-private.h"
#include "symbols/capsym-symbolizer-private.h"

typedef enum
{
  CAPSYM_REGION_UNMAPPED,
  CAPSYM_REGION_MAPS_LOST, /* unmapped, in a capture that has gaps */
  CAPSYM_REGION_FILE,
  CAPSYM_REGION_VDSO,
  CAPSYM_REGION_SPECIAL,
  CAPSYM_REGION_ANONYMOUS, /* generated code that nothing describes */
  CAPSYM_REGION_JIT,
  CAPSYM_REGION_JITMAP,
  CAPSYM_REGION_KERNEL,
  CAPSYM_REGION_SKIPPED_KERNEL,
  CAPSYM_REGION_GUEST_USER,
  CAPSYM_REGION_PREVIOUS, /* an earlier bundling knew it better than can be known now */
} CapsymRegionType;

typedef struct _CapsymModuleJob CapsymModuleJob;

/* Addresses and times with one meaning. Equal regions are one object. */
typedef struct
{
  CapsymSpan span;
  gint32 pid; /* 0 outside CAPSYM_CONTEXT_USER */
  CapsymContext context;
  CapsymRegionType type;
  guint64 offset; /* in its module, of `span.start` */
  const CapsymMap *map;
  const CapsymJitTable *jit;
  const CapsymKernel *kernel;
  const CapsymKernelArea *area;
  const CapsymMapping *previous;
  CapsymModuleJob *job; /* set once the scan is over */
} CapsymRegion;

/* All of it is borrowed. */
typedef struct
{
  const CapsymProcessTable *processes;
  const CapsymFileLocator *file_locator;
  CapsymKernelInputs *kernel_inputs;
  const GArray *live_kernel_states;  /* or NULL */
  const CapsymSymbolIndex *previous; /* or NULL */
  gboolean knows_only_previous;
} CapsymRegionSources;

typedef struct _CapsymRegionLocator CapsymRegionLocator;

CapsymRegionLocator *capsym_region_locator_new (const CapsymRegionSources *sources);
void capsym_region_locator_free (CapsymRegionLocator *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymRegionLocator, capsym_region_locator_free)

/* Never NULL. Kernel symbols and JIT files are read when an address first needs them. */
CapsymRegion *capsym_region_locator_locate (CapsymRegionLocator *self, gint32 pid,
                                            CapsymContext context, guint64 address, gint64 time);

/* NULL if no address has needed it. */
const CapsymKernel *capsym_region_locator_peek_host_kernel (const CapsymRegionLocator *self);
const char *capsym_region_locator_get_jitmap_name (const CapsymRegionLocator *self,
                                                   guint64 address);
