/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A module job is the work of resolving one module: its sampled addresses in all processes. */
#pragma once

#include "resolve/capsym-sampled-addresses-private.h"

/* Neighbours among the addresses of a pid that lie in one region. */
typedef struct
{
  const CapsymPidAddresses *pid;
  CapsymSampledAddress *addresses;
  guint n_addresses;
} CapsymAddressRun;

struct _CapsymModuleJob
{
  CapsymModule *module;
  const CapsymResolver *resolver;
  gconstpointer source;         /* from its CapsymModuleIdentity */
  const CapsymModule *previous; /* what the previous bundling stored for it, or NULL */
  GArray *runs;                 /* CapsymAddressRun, by pid and address */
  guint n_addresses;            /* of all runs */
  guint32 *range_indexes;       /* for each of those in turn, in the module's ranges */
  guint64 n_frames;
  guint64 n_named_frames;
};

typedef struct
{
  GPtrArray *jobs; /* in the order of the symbol index's modules */
  GArray *pids;    /* borrowed CapsymPidAddresses */
  CapsymSymbolIndex *symbol_index;
  const CapsymResolverInputs *inputs;
  CapsymProgress *progress;
} CapsymModuleJobs;

/* Adds each sampled module and mapping to @symbol_index. With @keeps_pids_apart, code that differs
 * by pid is one module for each pid, so that each can keep its own names from a stock symbol
 * table. */
CapsymModuleJobs *capsym_module_jobs_new (GArray *pids, CapsymSymbolIndex *symbol_index,
                                          const CapsymResolverInputs *inputs,
                                          CapsymProgress *progress, gboolean keeps_pids_apart);
void capsym_module_jobs_free (CapsymModuleJobs *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymModuleJobs, capsym_module_jobs_free)

/* Gives each module one offset range, with a function, for each sampled offset. */
void capsym_module_jobs_resolve (CapsymModuleJobs *self, guint n_workers);

/* Gives each sampled address its function, counts stack frames, and joins neighbouring offset
 * ranges that have the same function and line. */
void capsym_module_jobs_finish (CapsymModuleJobs *self, guint n_workers);
