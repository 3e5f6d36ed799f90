/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "symbols/capsym-stock-symbols-private.h"

#include "process/capsym-map-kind-private.h"
#include "symbols/capsym-jitmap-private.h"
#include "symbols/capsym-kallsyms-private.h"

struct _CapsymStockSymbols
{
  CapsymCapture *capture;
  const CapsymProcessTable *processes;
  const CapsymSymbolTable *table;
  GHashTable *jitmap;
  CapsymKallsyms *kallsyms;
  gboolean has_read_kallsyms;
  GHashTable *modules; /* by kind, path and build id */
  GHashTable *modules_by_map;
  CapsymModule *kernel_jitmap; /* apart from the kernel's image, whose offsets are addresses */
};

CapsymStockSymbols *
capsym_stock_symbols_new (CapsymCapture *capture, const CapsymProcessTable *processes,
                          const CapsymSymbolTable *table)
{
  CapsymStockSymbols *self = g_new0 (CapsymStockSymbols, 1);

  self->capture = capture;
  self->processes = processes;
  self->table = table;
  self->jitmap = capsym_jitmap_read (capture);
  self->modules
      = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify)capsym_module_free);
  self->modules_by_map = g_hash_table_new (NULL, NULL);
  self->kernel_jitmap = capsym_module_new (CAPSYM_MODULE_KERNEL, CAPSYM_KERNEL_PATH);
  self->kernel_jitmap->index = G_MAXUINT;
  return self;
}

void
capsym_stock_symbols_free (CapsymStockSymbols *self)
{
  g_hash_table_unref (self->jitmap);
  g_clear_pointer (&self->kallsyms, capsym_kallsyms_unref);
  g_hash_table_unref (self->modules);
  g_hash_table_unref (self->modules_by_map);
  capsym_module_free (self->kernel_jitmap);
  g_free (self);
}

static CapsymModule *
get_module (CapsymStockSymbols *self, CapsymModuleKind kind, const char *path, const char *build_id)
{
  g_autofree char *key = g_strjoin (" ", capsym_module_kind_get_keyword (kind),
                                    build_id != NULL ? build_id : "", path, NULL);
  CapsymModule *module = g_hash_table_lookup (self->modules, key);

  if (module == NULL)
    {
      module = capsym_module_new (kind, path);
      module->index = g_hash_table_size (self->modules);
      module->build_id = capsym_module_intern (module, build_id);
      module->problem = kind == CAPSYM_MODULE_UNKNOWN ? CAPSYM_PROBLEM_UNMAPPED
                        : self->table != NULL         ? CAPSYM_PROBLEM_NOT_IN_TABLE
                                                      : CAPSYM_PROBLEM_NOT_BUNDLED;
      g_hash_table_insert (self->modules, g_steal_pointer (&key), module);
    }
  return module;
}

static CapsymModule *
get_module_of_map (CapsymStockSymbols *self, const CapsymMap *map)
{
  CapsymModule *module = g_hash_table_lookup (self->modules_by_map, map);
  if (module != NULL)
    return module;

  if (map == NULL)
    module = get_module (self, CAPSYM_MODULE_UNKNOWN, CAPSYM_UNKNOWN_PATH, NULL);
  else if (capsym_map_get_kind (map) == CAPSYM_MAP_ANONYMOUS)
    module = get_module (self, CAPSYM_MODULE_JIT, CAPSYM_JIT_PATH, NULL);
  else
    {
      g_autofree char *path = capsym_map_dup_path (map);
      module = get_module (self, CAPSYM_MODULE_USER, path, map->build_id);
    }
  g_hash_table_insert (self->modules_by_map, (gpointer)map, module);
  return module;
}

static CapsymKernelSymbol
find_kernel_symbol (CapsymStockSymbols *self, guint64 address)
{
  if (!self->has_read_kallsyms)
    {
      g_autoptr (GBytes) text = capsym_capture_dup_file (self->capture, CAPSYM_KALLSYMS_FILE, NULL);
      self->kallsyms = text != NULL ? capsym_kallsyms_new (text, NULL) : NULL;
      self->has_read_kallsyms = TRUE;
    }
  return capsym_kallsyms_find_function (self->kallsyms, address);
}

static const CapsymFunction *
add_name (CapsymModule *module, const char *source, const char *name, guint64 offset, guint64 size)
{
  module->names_from = source;
  return capsym_module_add_function (module, name, offset, size, offset);
}

/* A record covers its whole function in Sysprof 45 and later, and otherwise only the sampled part.
 * So the function is at least as large as its record. */
static const CapsymFunction *
find_in_table (CapsymStockSymbols *self, CapsymModule *module, gint32 pid, CapsymAddress address,
               guint64 offset)
{
  CapsymSpan span = CAPSYM_SPAN_ALL;
  const CapsymSymbolRecord *record
      = self->table != NULL ? capsym_symbol_table_lookup (self->table, pid, address.address, &span)
                            : NULL;
  const guint64 target = capsym_address_get_target (address);

  if (record == NULL
      || capsym_name_is_placeholder (capsym_symbol_table_get_string (self->table, record->name)))
    return NULL;

  const guint64 start = MIN (record->begin, target), into = MIN (target - start, offset);
  return add_name (module, "embedded", capsym_symbol_table_get_string (self->table, record->name),
                   offset - into, record->end - (target - into));
}

static const CapsymFunction *
find_in_kernel (CapsymStockSymbols *self, guint64 target)
{
  const CapsymKernelSymbol symbol = find_kernel_symbol (self, target);
  if (symbol.name == NULL)
    return NULL;

  const CapsymModuleKind kind = symbol.module == NULL ? CAPSYM_MODULE_KERNEL
                                : g_str_equal (symbol.module, CAPSYM_BPF_MODULE)
                                    ? CAPSYM_MODULE_BPF
                                    : CAPSYM_MODULE_KERNEL_MODULE;
  g_autofree char *path
      = g_strdup_printf ("[%s]", symbol.module != NULL ? symbol.module : "kernel");
  return add_name (get_module (self, kind, path, NULL), "kallsyms", symbol.name, symbol.start,
                   symbol.end - symbol.start);
}

static CapsymModule *
locate (CapsymStockSymbols *self, gint32 pid, gint64 time, CapsymAddress address,
        CapsymSymbolized *result)
{
  if (address.context == CAPSYM_CONTEXT_KERNEL)
    return get_module (self, CAPSYM_MODULE_KERNEL, CAPSYM_KERNEL_PATH, NULL);
  if (address.context == CAPSYM_CONTEXT_HYPERVISOR)
    return get_module_of_map (self, NULL);
  if (address.context != CAPSYM_CONTEXT_USER)
    return get_module (self, CAPSYM_MODULE_GUEST,
                       address.context == CAPSYM_CONTEXT_GUEST_USER ? CAPSYM_GUEST_USER_PATH
                                                                    : CAPSYM_GUEST_PATH,
                       NULL);

  const CapsymProcess *process = capsym_process_table_find (self->processes, pid, time);
  const CapsymMap *map
      = process != NULL ? capsym_process_find_map (process, result->offset, time, &result->span)
                        : NULL;
  CapsymModule *module = get_module_of_map (self, map);
  if (module->kind == CAPSYM_MODULE_USER && map != NULL)
    result->offset += map->file_offset - map->start;
  return module;
}

void
capsym_stock_symbols_lookup (CapsymStockSymbols *self, gint32 pid, gint64 time,
                             CapsymAddress address, CapsymSymbolized *result)
{
  const CapsymScriptLine *entry = g_hash_table_lookup (self->jitmap, &address.address);

  *result = (CapsymSymbolized){ .offset = capsym_address_get_target (address),
                                .span = CAPSYM_SPAN_ALL };
  if (entry != NULL)
    {
      CapsymOffsetRange range = { result->offset, result->offset };

      capsym_jitmap_name_range (
          entry,
          address.context == CAPSYM_CONTEXT_KERNEL
              ? self->kernel_jitmap
              : get_module (self, CAPSYM_MODULE_JIT,
                            entry->file != NULL ? entry->file : CAPSYM_JITMAP_PATH, NULL),
          &range);
      result->function = range.function;
      result->line = range.line;
    }
  else if (address.context == CAPSYM_CONTEXT_KERNEL)
    result->function = find_in_kernel (self, result->offset);
  if (result->function != NULL)
    return;

  CapsymModule *module = locate (self, pid, time, address, result);
  result->function = find_in_table (self, module, pid, address, result->offset);
  if (result->function == NULL)
    result->function = capsym_module_add_placeholder (module, result->offset, 0, result->offset);
}
