/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The resolver of mapped files and the vdso. A module offset is a file offset. */

#include "resolve/elf/capsym-elf-module-private.h"

static gboolean
claim (gpointer state, const CapsymResolverInputs *inputs, CapsymAddressQuery *query)
{
  const CapsymMap *map = capsym_address_query_get_map (query);
  const CapsymMapKind kind = query->map_kind;

  if (kind != CAPSYM_MAP_VDSO && !capsym_map_kind_has_file (kind))
    return FALSE;

  query->region.data = map;
  query->offset = query->address - map->start + (kind == CAPSYM_MAP_VDSO ? 0 : map->file_offset);
  return TRUE;
}

static CapsymModuleIdentity
identify (const CapsymResolverInputs *inputs, const CapsymRegion *region)
{
  const CapsymFileIdentity *file
      = capsym_file_locator_identify (inputs->file_locator, region->data);
  return (CapsymModuleIdentity){ file, CAPSYM_MODULE_USER, file->path };
}

static void
parse (CapsymModule *module, gconstpointer data)
{
  CapsymResolveRequest request = *(const CapsymResolveRequest *)data;
  const CapsymFileIdentity *file = request.source;
  g_auto (CapsymModuleFiles) files = { 0 };

  request.module = module;
  capsym_module_files_find (&files, request.inputs->file_locator, file, module->ranges,
                            request.previous, request.progress);
  capsym_elf_name_module (&request, &files);

  /* Every kernel's vdso is stripped, so advice to rebuild or not to strip it would mislead. */
  if (file->is_vdso && module->problem == CAPSYM_PROBLEM_STRIPPED)
    capsym_module_set_problem (module, CAPSYM_PROBLEM_NO_SYMBOL, NULL);
}

static void
resolve (const CapsymResolveRequest *request)
{
  const CapsymFileIdentity *file = request->source;

  if (request->inputs->name_cache != NULL && file->held != NULL)
    capsym_name_cache_resolve (request->inputs->name_cache, file->held, request->module, parse,
                               request);
  else
    parse (request->module, request);
}

const CapsymResolver capsym_elf_resolver
    = { .claim = claim, .identify = identify, .resolve = resolve };
