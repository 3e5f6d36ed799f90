/* A unit is the work of resolving one module: its sites, in the order of their offsets. */
#pragma once

#include "base/capsym-sort-private.h"
#include "resolve/capsym-sampled-addresses-private.h"

struct _CapsymModuleJob
{
  CapsymModule *module;
  const CapsymRegion *region;         /* any of its regions */
  const CapsymFileIdentity *identity; /* of a file */
  const CapsymModule *previous;       /* what an earlier bundling stored for it, or NULL */
  guint n_addresses;
  CapsymSortItem *addresses; /* the offset, the index of the pid, and the index of its site */
  guint64 n_frames;
  guint64 n_named_frames;
};

typedef struct
{
  GPtrArray *jobs; /* in the order of the detail's modules */
  GArray *pids;    /* borrowed CapsymPidAddresses */
  CapsymSymbolIndex *symbol_index;
  CapsymRegionLocator *region_locator;
  CapsymFileLocator *file_locator;
  CapsymProgress *progress;
} CapsymModuleJobs;

/* Adds each sampled module and mapping to @symbol_index. With @keeps_pids_apart, code in no file is
 * one module for each pid, so that each can have names of its own. */
CapsymModuleJobs *capsym_module_jobs_new (GArray *pids, CapsymSymbolIndex *symbol_index,
                                          CapsymRegionLocator *region_locator,
                                          CapsymFileLocator *file_locator, CapsymProgress *progress,
                                          gboolean keeps_pids_apart);
void capsym_module_jobs_free (CapsymModuleJobs *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymModuleJobs, capsym_module_jobs_free)

/* Gives each module one place, with a function, for each sampled offset. */
void capsym_module_jobs_resolve (CapsymModuleJobs *self, guint n_workers);

/* Gives each site its function, counts frames, and joins the places that say the same. */
void capsym_module_jobs_finish (CapsymModuleJobs *self, guint n_workers);

static inline CapsymSampledAddress *
capsym_module_jobs_get_address (const CapsymModuleJobs *self, const CapsymSortItem *key)
{
  return &g_array_index (self->pids, CapsymPidAddresses, key->value).addresses[key->extra];
}
