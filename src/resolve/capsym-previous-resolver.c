/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The resolvers of addresses that stay in the module where the previous bundling put them. They
 * only choose its module; capsym_keep_previous_names() then copies its name. */
#include "resolve/capsym-resolver-private.h"

static gboolean
claim_by_mapping (CapsymAddressQuery *query)
{
  if (query->region.previous != NULL)
    query->offset = capsym_mapping_get_offset (query->region.previous, query->address);
  return query->region.previous != NULL;
}

/* JIT code that has names keeps them, since a perf map or jitdump that is on the disk now may be
 * of a later process with the same pid. */
static gboolean
claim_settled (gpointer state, const CapsymResolverInputs *inputs, CapsymAddressQuery *query)
{
  const CapsymRegion *region = &query->region;

  /* Claim even an address without a mapping, so that no other resolver reads a file. */
  if (inputs->uses_only_previous)
    {
      claim_by_mapping (query);
      return TRUE;
    }
  if (query->process == NULL || !capsym_region_had_names (region)
      || region->previous->module->kind != CAPSYM_MODULE_JIT)
    return FALSE;

  capsym_address_query_get_map (query);
  return claim_by_mapping (query);
}

static gboolean
claim_leftover (gpointer state, const CapsymResolverInputs *inputs, CapsymAddressQuery *query)
{
  const gboolean has_lost_its_map = query->process != NULL
                                    && capsym_region_had_names (&query->region)
                                    && capsym_address_query_get_map (query) == NULL;

  return (has_lost_its_map || capsym_context_is_kernel (query->region.context)
          || query->region.context == CAPSYM_CONTEXT_KERNEL_DATA)
         && claim_by_mapping (query);
}

static CapsymModuleIdentity
identify (const CapsymResolverInputs *inputs, const CapsymRegion *region)
{
  const CapsymModule *module = region->previous->module;
  return (CapsymModuleIdentity){ module, module->kind, module->path };
}

static void
resolve (const CapsymResolveRequest *request)
{
  request->module->problem = CAPSYM_PROBLEM_UNMAPPED;
}

/* For addresses that are not to be resolved again. */
const CapsymResolver capsym_settled_resolver
    = { .claim = claim_settled, .identify = identify, .resolve = resolve };

/* For addresses that the resolvers before it can no longer assign to a module. */
const CapsymResolver capsym_previous_resolver
    = { .claim = claim_leftover, .identify = identify, .resolve = resolve };
