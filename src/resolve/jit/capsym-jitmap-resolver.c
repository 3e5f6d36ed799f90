/* The resolver of jitmap addresses: numbers in a stack that stand for the names in the capture's
 * jitmap frames. A module offset is that number. In the kernel's part of a stack they are kernel
 * functions that the recorder knew only by name. */
#include "resolve/capsym-resolver-private.h"
#include "symbols/capsym-jitmap-private.h"

/* The one table of names, twice: each field's address is the source of a module. */
typedef struct
{
  GHashTable *for_user;
  GHashTable *for_kernel;
} Names;

static gpointer
new_state (const CapsymResolverInputs *inputs)
{
  Names *names = g_new (Names, 1);

  names->for_user = names->for_kernel = capsym_jitmap_read (inputs->capture);
  return names;
}

static void
free_state (gpointer state)
{
  g_hash_table_unref (((Names *)state)->for_user);
  g_free (state);
}

static gboolean
claim (gpointer state, const CapsymResolverInputs *inputs, CapsymAddressQuery *query)
{
  Names *names = state;
  const CapsymContext context = query->region.context;
  CapsymSpan *span = &query->region.span;

  if ((context != CAPSYM_CONTEXT_USER && context != CAPSYM_CONTEXT_KERNEL)
      || g_hash_table_size (names->for_user) == 0)
    return FALSE;

  if (query->address < CAPSYM_FIRST_JITMAP_ADDRESS)
    capsym_span_narrow_addresses (span, 0, CAPSYM_FIRST_JITMAP_ADDRESS - 1);
  else if (query->address > CAPSYM_LAST_JITMAP_ADDRESS)
    capsym_span_narrow_addresses (span, CAPSYM_LAST_JITMAP_ADDRESS + 1, G_MAXUINT64);
  else
    {
      capsym_span_narrow_addresses (span, query->address, query->address);
      if (g_hash_table_contains (names->for_user, &query->address))
        {
          query->region.data
              = context == CAPSYM_CONTEXT_KERNEL ? &names->for_kernel : &names->for_user;
          return TRUE;
        }
    }
  return FALSE;
}

static CapsymModuleIdentity
identify (const CapsymResolverInputs *inputs, const CapsymRegion *region)
{
  if (region->context == CAPSYM_CONTEXT_KERNEL)
    return (CapsymModuleIdentity){ region->data, CAPSYM_MODULE_KERNEL, CAPSYM_KERNEL_PATH };
  return (CapsymModuleIdentity){ region->data, CAPSYM_MODULE_JIT, CAPSYM_JITMAP_PATH };
}

static void
resolve (const CapsymResolveRequest *request)
{
  CapsymModule *module = request->module;
  GHashTable *const *names = request->source;

  module->names_from = CAPSYM_NAMES_FROM_JITMAP;
  for (guint i = 0; i < module->ranges->len; i++)
    {
      CapsymOffsetRange *range = &g_array_index (module->ranges, CapsymOffsetRange, i);
      const char *name = g_hash_table_lookup (*names, &range->start);
      range->function = capsym_module_add_function (module, name, range->start, 1, range->start);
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
