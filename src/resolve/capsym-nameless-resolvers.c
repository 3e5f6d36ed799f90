/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The resolvers of addresses that get no names. They only say why. */
#include "resolve/capsym-resolver-private.h"

/* A region's data, and a module's source. */
typedef struct
{
  CapsymModuleKind kind;
  const char *path;
  CapsymProblem problem;
} NamelessModule;

static const NamelessModule skipped_host
    = { CAPSYM_MODULE_KERNEL, CAPSYM_KERNEL_PATH, CAPSYM_PROBLEM_KERNEL_SKIPPED };
static const NamelessModule skipped_guest
    = { CAPSYM_MODULE_GUEST, CAPSYM_GUEST_PATH, CAPSYM_PROBLEM_KERNEL_SKIPPED };
static const NamelessModule skipped_data
    = { CAPSYM_MODULE_DATA, CAPSYM_KERNEL_PATH, CAPSYM_PROBLEM_KERNEL_SKIPPED };
static const NamelessModule guest_user
    = { CAPSYM_MODULE_GUEST, CAPSYM_GUEST_USER_PATH, CAPSYM_PROBLEM_UNMAPPED };
static const NamelessModule unmapped
    = { CAPSYM_MODULE_UNKNOWN, CAPSYM_UNKNOWN_PATH, CAPSYM_PROBLEM_UNMAPPED };
static const NamelessModule maps_lost
    = { CAPSYM_MODULE_UNKNOWN, CAPSYM_UNKNOWN_PATH, CAPSYM_PROBLEM_MAPS_LOST };

static CapsymModuleIdentity
identify (const CapsymResolverInputs *inputs, const CapsymRegion *region)
{
  const NamelessModule *module = region->data;
  return (CapsymModuleIdentity){ module, module->kind, module->path,
                                 module->kind == CAPSYM_MODULE_UNKNOWN };
}

static void
resolve (const CapsymResolveRequest *request)
{
  request->module->problem = ((const NamelessModule *)request->source)->problem;
}

static gboolean
claim_skipped_kernel (gpointer state, const CapsymResolverInputs *inputs, CapsymAddressQuery *query)
{
  CapsymRegion *region = &query->region;
  if (!inputs->options->user_only
      || !(capsym_context_is_kernel (region->context)
           || region->context == CAPSYM_CONTEXT_KERNEL_DATA))
    return FALSE;

  /* The kernel modules that the previous bundling knew are left out too. */
  region->previous = NULL;
  region->data = region->context == CAPSYM_CONTEXT_KERNEL        ? &skipped_host
                 : region->context == CAPSYM_CONTEXT_KERNEL_DATA ? &skipped_data
                                                                 : &skipped_guest;
  return TRUE;
}

/* For kernel addresses when the user asked for user space only. */
const CapsymResolver capsym_skipped_kernel_resolver
    = { .claim = claim_skipped_kernel, .identify = identify, .resolve = resolve };

static gboolean
claim_unmapped (gpointer state, const CapsymResolverInputs *inputs, CapsymAddressQuery *query)
{
  if (query->region.context == CAPSYM_CONTEXT_GUEST_USER)
    query->region.data = &guest_user;
  else
    query->region.data
        = query->process != NULL && query->process->gaps != NULL ? &maps_lost : &unmapped;
  return TRUE;
}

/* For every address that no other resolver claims. */
const CapsymResolver capsym_unmapped_resolver
    = { .claim = claim_unmapped, .identify = identify, .resolve = resolve };

static gboolean
claim_special_map (gpointer state, const CapsymResolverInputs *inputs, CapsymAddressQuery *query)
{
  const CapsymMap *map = capsym_address_query_get_map (query);
  if (map == NULL)
    return FALSE;

  query->region.data = map;
  query->offset = query->address - map->start;
  return TRUE;
}

static CapsymModuleIdentity
identify_special_map (const CapsymResolverInputs *inputs, const CapsymRegion *region)
{
  const char *path = g_intern_string (((const CapsymMap *)region->data)->path);
  return (CapsymModuleIdentity){ path, CAPSYM_MODULE_USER, path };
}

static void
resolve_special_map (const CapsymResolveRequest *request)
{
  request->module->problem = CAPSYM_PROBLEM_NO_FILE;
}

/* For any other map, such as [vsyscall] or [uprobes]. */
const CapsymResolver capsym_special_map_resolver = { .claim = claim_special_map,
                                                     .identify = identify_special_map,
                                                     .resolve = resolve_special_map };
