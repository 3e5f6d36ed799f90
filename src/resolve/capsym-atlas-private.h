/* What was at any address of a capture at any time: a file's map, a JIT's function, a part of a
 * kernel. Any thread may ask. */
#pragma once

#include "bundle/capsym-names-private.h"
#include "resolve/jit/capsym-jit-private.h"
#include "resolve/kernel/capsym-kernel-private.h"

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

typedef struct _CapsymUnit CapsymUnit;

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
  CapsymUnit *unit; /* set once the scan is over */
} CapsymRegion;

/* All of it is borrowed. */
typedef struct
{
  const CapsymProcesses *processes;
  const CapsymFinder *finder;
  CapsymKernelInputs *kernel_inputs;
  const GArray *live_kernel_states; /* or NULL */
  const CapsymDetail *previous;     /* or NULL */
  gboolean knows_only_previous;
} CapsymAtlasSources;

typedef struct _CapsymAtlas CapsymAtlas;

CapsymAtlas *capsym_atlas_new (const CapsymAtlasSources *sources);
void capsym_atlas_free (CapsymAtlas *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymAtlas, capsym_atlas_free)

/* Never NULL. Kernel symbols and JIT files are read when an address first needs them. */
CapsymRegion *capsym_atlas_locate (CapsymAtlas *self, gint32 pid, CapsymContext context,
                                   guint64 address, gint64 time);

/* NULL if no address has needed it. */
const CapsymKernel *capsym_atlas_peek_host_kernel (const CapsymAtlas *self);
const char *capsym_atlas_get_jitmap_name (const CapsymAtlas *self, guint64 address);
