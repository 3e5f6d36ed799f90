/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The resolver of jitmap addresses: numbers in a stack that stand for the names in the capture's
 * jitmap frames. A module offset is that number. In the kernel's part of a stack they are kernel
 * functions that the recorder knew only by name. */
#include "resolve/capsym-resolver-private.h"
#include "symbols/capsym-jitmap-private.h"

/* A module: the kernel's names, the names without a file, or the lines of one script. */
typedef struct
{
  GHashTable *entries;
  CapsymModuleKind kind;
  const char *path;
} Source;

typedef struct
{
  Source kernel;
  Source without_file;
  GHashTable *by_file;
} Names;

static gpointer
new_state (const CapsymResolverInputs *inputs)
{
  GHashTable *entries = capsym_jitmap_read (inputs->capture);
  Names *names = g_new (Names, 1);
  const CapsymScriptLine *entry;
  GHashTableIter iter;

  *names = (Names){ { entries, CAPSYM_MODULE_KERNEL, CAPSYM_KERNEL_PATH },
                    { entries, CAPSYM_MODULE_JIT, CAPSYM_JITMAP_PATH },
                    g_hash_table_new_full (NULL, NULL, NULL, g_free) };
  g_hash_table_iter_init (&iter, entries);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *)&entry))
    if (entry->file != NULL && !g_hash_table_contains (names->by_file, entry->file))
      g_hash_table_insert (
          names->by_file, (gpointer)entry->file,
          g_memdup2 (&(Source){ entries, CAPSYM_MODULE_JIT, entry->file }, sizeof (Source)));
  return names;
}

static void
free_state (gpointer state)
{
  Names *names = state;

  g_hash_table_unref (names->kernel.entries);
  g_hash_table_unref (names->by_file);
  g_free (names);
}

static gboolean
claim (gpointer state, const CapsymResolverInputs *inputs, CapsymAddressQuery *query)
{
  Names *names = state;
  const CapsymContext context = query->region.context;
  CapsymSpan *span = &query->region.span;

  if ((context != CAPSYM_CONTEXT_USER && context != CAPSYM_CONTEXT_KERNEL)
      || g_hash_table_size (names->kernel.entries) == 0)
    return FALSE;

  if (query->address < CAPSYM_FIRST_JITMAP_ADDRESS)
    capsym_span_narrow_addresses (span, 0, CAPSYM_FIRST_JITMAP_ADDRESS - 1);
  else if (query->address > CAPSYM_LAST_JITMAP_ADDRESS)
    capsym_span_narrow_addresses (span, CAPSYM_LAST_JITMAP_ADDRESS + 1, G_MAXUINT64);
  else
    {
      const CapsymScriptLine *entry = g_hash_table_lookup (names->kernel.entries, &query->address);

      capsym_span_narrow_addresses (span, query->address, query->address);
      if (entry != NULL)
        {
          query->region.data = context == CAPSYM_CONTEXT_KERNEL ? &names->kernel
                               : entry->file != NULL
                                   ? g_hash_table_lookup (names->by_file, entry->file)
                                   : &names->without_file;
          return TRUE;
        }
    }
  return FALSE;
}

static CapsymModuleIdentity
identify (const CapsymResolverInputs *inputs, const CapsymRegion *region)
{
  const Source *source = region->data;
  return (CapsymModuleIdentity){ source, source->kind, source->path };
}

static void
resolve (const CapsymResolveRequest *request)
{
  const Source *source = request->source;
  GArray *ranges = request->module->ranges;

  for (guint i = 0; i < ranges->len; i++)
    {
      CapsymOffsetRange *range = &g_array_index (ranges, CapsymOffsetRange, i);
      capsym_jitmap_name_range (g_hash_table_lookup (source->entries, &range->start),
                                request->module, range);
    }
}

const CapsymResolver capsym_jitmap_resolver = {
  .new_state = new_state,
  .free_state = free_state,
  .claim = claim,
  .identify = identify,
  .resolve = resolve,
  .is_named_by_frames = TRUE,
};
