/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The resolver of the data addresses of processes. In a program or a library, a module offset
 * counts from the start of its first map. */
#include "resolve/elf/capsym-variable-names-private.h"

#define MAX_MAPS_OF_IMAGE 32

/* A fault that makes the stack grow comes before the map does. This is its usual limit. */
#define MAX_STACK_GROWTH (8 * CAPSYM_MIB)

typedef struct
{
  const char *placeholder; /* for what is no variable */
  const CapsymMap *map;    /* of the file, or NULL */
  gsize is_image;          /* the file is loaded as a program or a library */
} Memory;

typedef struct
{
  GMutex mutex;
  GHashTable *sources; /* GBytes of a Source */
} State;

/* A region's data has a map, and a module's source has the rest in its place. Equal ones are one
 * object. */
typedef struct
{
  State *state;
  Memory memory;
  const CapsymFileIdentity *file;
  const char *path;
} Source;

static gpointer
new_state (const CapsymResolverInputs *inputs)
{
  State *state = g_new (State, 1);

  g_mutex_init (&state->mutex);
  state->sources
      = g_hash_table_new_full (g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
  return state;
}

static void
free_state (gpointer data)
{
  State *state = data;

  g_hash_table_unref (state->sources);
  g_mutex_clear (&state->mutex);
  g_free (state);
}

static const Source *
intern (Source wanted)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&wanted.state->mutex);
  g_autoptr (GBytes) key = g_bytes_new (&wanted, sizeof wanted);
  GBytes *own = g_hash_table_lookup (wanted.state->sources, key);

  if (own == NULL)
    g_hash_table_add (wanted.state->sources, own = g_steal_pointer (&key));
  return g_bytes_get_data (own, NULL);
}

static gboolean
is_of_same_file (const CapsymMap *map, const CapsymMap *other)
{
  return other != NULL && g_str_equal (map->path, other->path);
}

/* The map at @address, or else the one beyond the hole that is there. Narrows only the times. */
static const CapsymMap *
find_nearest (CapsymAddressQuery *query, guint64 address, gboolean upwards, CapsymSpan *span)
{
  const CapsymMap *map = NULL;

  for (guint n_tries = 0; map == NULL && n_tries < 2; n_tries++)
    {
      *span = CAPSYM_SPAN_ALL;
      map = capsym_process_find_map (query->process, address, query->time, span);
      capsym_span_narrow_times (&query->region.span, span->from, span->until);
      address = upwards ? span->last + 1 : span->start - 1;
    }
  return map;
}

/* A loader maps a file in several pieces, the first from offset 0. Returns that one and sets @code
 * to a piece that tells which file it is; or returns NULL for a file that is mapped plainly. */
static const CapsymMap *
find_image (CapsymAddressQuery *query, const CapsymResolverInputs *inputs, const CapsymMap *map,
            const CapsymMap **code)
{
  const CapsymMap *first = map, *next;
  CapsymSpan span;
  guint n_pieces = 0;

  for (guint i = 0;
       i < MAX_MAPS_OF_IMAGE
       && is_of_same_file (map, next = find_nearest (query, first->start - 1, FALSE, &span))
       && next->file_offset <= first->file_offset && next->start < first->start;
       i++)
    first = next;

  *code = first;
  for (span.last = first->start - 1;
       n_pieces < MAX_MAPS_OF_IMAGE
       && is_of_same_file (map, next = find_nearest (query, span.last + 1, TRUE, &span));
       n_pieces++)
    if (inputs->file_locator->store != NULL
            ? capsym_file_store_find (inputs->file_locator->store, next) != NULL
            : next->build_id != NULL)
      *code = next;
  return first->file_offset == 0 && n_pieces > 1 ? first : NULL;
}

static const char *
describe_unmapped (CapsymAddressQuery *query)
{
  CapsymSpan span, *own = &query->region.span;
  const CapsymMap *above
      = query->process != NULL ? find_nearest (query, query->address, TRUE, &span) : NULL;

  if (above == NULL || !g_str_equal (above->path, CAPSYM_STACK_PATH)
      || span.start <= MAX_STACK_GROWTH)
    return CAPSYM_UNKNOWN_PLACEHOLDER;

  const guint64 lowest = span.start - MAX_STACK_GROWTH;
  const gboolean is_stack = query->address >= lowest;

  capsym_span_narrow_addresses (own, is_stack ? lowest : 0, is_stack ? G_MAXUINT64 : lowest - 1);
  return is_stack ? CAPSYM_STACK_PLACEHOLDER : CAPSYM_UNKNOWN_PLACEHOLDER;
}

static Memory
find_memory (CapsymAddressQuery *query, const CapsymResolverInputs *inputs)
{
  const CapsymMap *map = capsym_address_query_get_map (query);
  Memory memory = { CAPSYM_FILE_PLACEHOLDER, map };

  if (map == NULL)
    return (Memory){ describe_unmapped (query) };
  if (g_str_has_prefix (map->path, "[stack"))
    return (Memory){ CAPSYM_STACK_PLACEHOLDER };

  /* Variables that start as zero lie in anonymous memory, right after the file's last piece. */
  if (query->map_kind == CAPSYM_MAP_ANONYMOUS)
    {
      CapsymSpan span;

      memory = (Memory){ g_str_equal (map->path, "[heap]") ? CAPSYM_HEAP_PLACEHOLDER
                                                           : CAPSYM_ANONYMOUS_PLACEHOLDER };

      const CapsymMap *below = find_nearest (query, map->start - 1, FALSE, &span);

      if (below == NULL || span.last < map->start - 1)
        return memory;
      map = below;
    }

  const CapsymMap *code = NULL;
  const CapsymMap *first = capsym_map_kind_has_file (capsym_map_get_kind (map))
                               ? find_image (query, inputs, map, &code)
                               : NULL;

  if (first == NULL)
    return memory;
  query->offset = query->address - first->start;
  return (Memory){ memory.placeholder, code, TRUE };
}

static gboolean
claim (gpointer state, const CapsymResolverInputs *inputs, CapsymAddressQuery *query)
{
  if (query->region.context != CAPSYM_CONTEXT_DATA)
    return FALSE;
  query->region.data = intern ((Source){ state, find_memory (query, inputs) });
  return TRUE;
}

static CapsymModuleIdentity
identify (const CapsymResolverInputs *inputs, const CapsymRegion *region)
{
  Source source = *(const Source *)region->data;
  const CapsymMap *map = g_steal_pointer (&source.memory.map);

  source.file
      = source.memory.is_image ? capsym_file_locator_identify (inputs->file_locator, map) : NULL;
  source.path = source.file != NULL
                    ? source.file->path
                    : g_intern_string (map != NULL ? map->path : CAPSYM_MEMORY_PATH);
  return (CapsymModuleIdentity){ intern (source), CAPSYM_MODULE_DATA, source.path };
}

/* Leaves without a function what lies inside the image and has no name. */
static void
name_variables (const CapsymResolveRequest *request, const CapsymModuleFiles *files,
                const CapsymFunction *other)
{
  const GElf_Phdr *first = &g_array_index (files->code->segments, GElf_Phdr, 0),
                  *last = first + files->code->segments->len - 1;
  const guint64 first_vaddr = first->p_vaddr - first->p_offset;
  CapsymModule *module = request->module;

  if (!capsym_elf_name_variables (request, files, first_vaddr))
    return;
  module->verified = files->verified;
  module->build_id = capsym_module_intern (module, files->build_id);
  for (guint i = 0; i < module->ranges->len; i++)
    {
      CapsymOffsetRange *range = &g_array_index (module->ranges, CapsymOffsetRange, i);

      if (range->function == NULL && first_vaddr + range->start >= last->p_vaddr + last->p_memsz)
        range->function = other;
    }
}

static void
resolve (const CapsymResolveRequest *request)
{
  const Source *source = request->source;
  CapsymModule *module = request->module;
  const CapsymFunction *other = capsym_module_copy_function (
      module, &(CapsymFunction){ .name = source->memory.placeholder });
  g_auto (CapsymModuleFiles) files = { 0 };

  if (source->file != NULL)
    capsym_module_files_find (&files, request->inputs->file_locator, source->file, module->ranges,
                              NULL, request->progress);
  if (files.code != NULL && files.code_offset == 0 && files.code->segments->len > 0)
    name_variables (request, &files, other);

  /* Without the file, anonymous memory right after it may or may not be its variables. */
  if (source->file != NULL
      && (module->verified != NULL || g_str_equal (other->name, CAPSYM_FILE_PLACEHOLDER)))
    other = capsym_module_copy_function (module,
                                         &(CapsymFunction){ .name = CAPSYM_FILE_PLACEHOLDER });
  else if (source->file != NULL)
    other = NULL;
  for (guint i = 0; i < module->ranges->len; i++)
    if (g_array_index (module->ranges, CapsymOffsetRange, i).function == NULL)
      g_array_index (module->ranges, CapsymOffsetRange, i).function = other;
}

const CapsymResolver capsym_variable_resolver = { .new_state = new_state,
                                                  .free_state = free_state,
                                                  .claim = claim,
                                                  .identify = identify,
                                                  .resolve = resolve };
