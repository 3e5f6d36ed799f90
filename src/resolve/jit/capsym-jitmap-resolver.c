/* The resolver of jitmap addresses: numbers in a stack that stand for the names in the capture's
 * jitmap frames. A module offset is that number. */
#include "resolve/capsym-resolver-private.h"
#include "symbols/capsym-jitmap-private.h"

static gpointer
new_state (const CapsymResolverInputs *inputs)
{
  return capsym_jitmap_read (inputs->capture);
}

static gboolean
claim (gpointer state, const CapsymResolverInputs *inputs, CapsymAddressQuery *query)
{
  GHashTable *names = state;
  CapsymSpan *span = &query->region.span;

  if (query->region.context != CAPSYM_CONTEXT_USER || g_hash_table_size (names) == 0)
    return FALSE;

  if (query->address < CAPSYM_FIRST_JITMAP_ADDRESS)
    capsym_span_narrow_addresses (span, 0, CAPSYM_FIRST_JITMAP_ADDRESS - 1);
  else if (query->address > CAPSYM_LAST_JITMAP_ADDRESS)
    capsym_span_narrow_addresses (span, CAPSYM_LAST_JITMAP_ADDRESS + 1, G_MAXUINT64);
  else
    {
      capsym_span_narrow_addresses (span, query->address, query->address);
      if (g_hash_table_contains (names, &query->address))
        {
          query->region.data = names;
          return TRUE;
        }
    }
  return FALSE;
}

static CapsymModuleIdentity
identify (const CapsymResolverInputs *inputs, const CapsymRegion *region)
{
  return (CapsymModuleIdentity){ region->data, CAPSYM_MODULE_JIT, CAPSYM_JITMAP_PATH };
}

static void
resolve (const CapsymResolveRequest *request)
{
  CapsymModule *module = request->module;

  module->names_from = "jitmap";
  for (guint i = 0; i < module->ranges->len; i++)
    {
      CapsymOffsetRange *range = &g_array_index (module->ranges, CapsymOffsetRange, i);
      const char *name = g_hash_table_lookup ((GHashTable *)request->source, &range->start);
      range->function = capsym_module_add_function (module, name, range->start, 1, range->start);
    }
}

const CapsymResolver capsym_jitmap_resolver = {
  .new_state = new_state,
  .free_state = (GDestroyNotify)g_hash_table_unref,
  .claim = claim,
  .identify = identify,
  .resolve = resolve,
  .is_named_by_frames = TRUE,
};
