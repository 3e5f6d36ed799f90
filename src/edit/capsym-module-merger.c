/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "edit/capsym-module-merger-private.h"

#include "base/capsym-sort-private.h"

typedef struct _ModuleVariant ModuleVariant;

/* A module of the result. Where inputs give one offset of a module different functions, that
 * module has several variants. */
struct _ModuleVariant
{
  CapsymModule *module;
  GHashTable *ranges;  /* from an offset to its index among the module's ranges */
  ModuleVariant *next; /* takes the offsets that conflict with this variant */
};

struct _CapsymModuleMerger
{
  CapsymSymbolIndex *symbol_index;
  GPtrArray *variants;
  GHashTable *by_key;
  GHashTable *by_module; /* from a module of the current input to its first variant */
  guint n_inputs;
  CapsymModule *skipped[2]; /* stand-ins for the host's and a guest's kernel, if left out */
};

static void
free_variant (gpointer data)
{
  g_hash_table_unref (((ModuleVariant *)data)->ranges);
  g_free (data);
}

CapsymModuleMerger *
capsym_module_merger_new (CapsymSymbolIndex *symbol_index)
{
  CapsymModuleMerger *self = g_new0 (CapsymModuleMerger, 1);

  self->symbol_index = symbol_index;
  self->variants = g_ptr_array_new_with_free_func (free_variant);
  self->by_key = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  self->by_module = g_hash_table_new (NULL, NULL);
  self->skipped[FALSE] = capsym_module_new (CAPSYM_MODULE_KERNEL, CAPSYM_KERNEL_PATH);
  self->skipped[TRUE] = capsym_module_new (CAPSYM_MODULE_GUEST, CAPSYM_GUEST_PATH);
  self->skipped[FALSE]->problem = self->skipped[TRUE]->problem = CAPSYM_PROBLEM_KERNEL_SKIPPED;
  return self;
}

void
capsym_module_merger_free (CapsymModuleMerger *self)
{
  capsym_module_free (self->skipped[FALSE]);
  capsym_module_free (self->skipped[TRUE]);
  g_hash_table_unref (self->by_module);
  g_hash_table_unref (self->by_key);
  g_ptr_array_unref (self->variants);
  g_free (self);
}

void
capsym_module_merger_begin_input (CapsymModuleMerger *self)
{
  g_hash_table_remove_all (self->by_module);
  self->n_inputs++;
}

static ModuleVariant *
add_variant (CapsymModuleMerger *self, const CapsymModule *source)
{
  ModuleVariant *variant = g_new0 (ModuleVariant, 1);

  variant->module = capsym_symbol_index_add_module (self->symbol_index, source->kind, source->path);
  variant->module->build_id = capsym_module_intern (variant->module, source->build_id);
  variant->ranges = g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, NULL);
  g_ptr_array_add (self->variants, variant);
  return variant;
}

static ModuleVariant *
get_first_variant (CapsymModuleMerger *self, const CapsymModule *source)
{
  ModuleVariant *variant = g_hash_table_lookup (self->by_module, source);
  if (variant != NULL)
    return variant;

  /* Without a build id, nothing says that two inputs had the same file at a path. */
  const gboolean is_unique = source->kind == CAPSYM_MODULE_USER && source->build_id == NULL;
  g_autofree char *key
      = g_strdup_printf ("%d %d %u %s %s", source->kind, capsym_module_is_from_jitmap (source),
                         is_unique ? self->n_inputs : 0,
                         source->build_id != NULL ? source->build_id : "", source->path);
  variant = g_hash_table_lookup (self->by_key, key);
  if (variant == NULL)
    g_hash_table_insert (self->by_key, g_steal_pointer (&key),
                         variant = add_variant (self, source));
  g_hash_table_insert (self->by_module, (gpointer)source, variant);
  return variant;
}

static void
fill_in (CapsymModule *module, const char **field, const char *value)
{
  if (*field == NULL)
    *field = capsym_module_intern (module, value);
}

static void
describe (CapsymModule *module, const CapsymFunction *function)
{
  const CapsymModule *source = function->module;

  fill_in (module, &module->architecture, source->architecture);
  fill_in (module, &module->verified, source->verified);
  fill_in (module, &module->names_from, source->names_from);
  fill_in (module, &module->debug_file, source->debug_file);
  fill_in (module, &module->lines_problem, source->lines_problem);
  module->text_vaddr = MAX (module->text_vaddr, source->text_vaddr);
  if (!function->is_named && module->problem == CAPSYM_PROBLEM_NONE)
    capsym_module_set_problem (module, source->problem, source->problem_detail);
}

static CapsymOffsetRange *
find_range (const ModuleVariant *variant, guint64 offset)
{
  gpointer index;
  return g_hash_table_lookup_extended (variant->ranges, &offset, NULL, &index)
             ? &g_array_index (variant->module->ranges, CapsymOffsetRange, GPOINTER_TO_UINT (index))
             : NULL;
}

static gboolean
agrees (const CapsymOffsetRange *range, const CapsymFunction *function)
{
  return range == NULL
         || (range->function->is_named == function->is_named
             && g_str_equal (range->function->name, function->name));
}

const CapsymFunction *
capsym_module_merger_add (CapsymModuleMerger *self, guint64 offset, const CapsymFunction *function,
                          const CapsymLine *line)
{
  ModuleVariant *variant = get_first_variant (self, function->module);

  for (; !agrees (find_range (variant, offset), function); variant = variant->next)
    if (variant->next == NULL)
      variant->next = add_variant (self, function->module);

  CapsymModule *module = variant->module;
  if (find_range (variant, offset) == NULL)
    {
      const CapsymOffsetRange range
          = { offset, offset, capsym_module_copy_function (module, function) };
      g_hash_table_insert (variant->ranges, g_memdup2 (&offset, sizeof offset),
                           GUINT_TO_POINTER (module->ranges->len));
      g_array_append_val (module->ranges, range);
    }

  CapsymOffsetRange *range = find_range (variant, offset);
  if (range->line == NULL)
    range->line = capsym_module_copy_line (module, line);
  describe (module, function);
  return range->function;
}

const CapsymFunction *
capsym_module_merger_add_skipped_kernel (CapsymModuleMerger *self, CapsymContext context,
                                         guint64 address)
{
  CapsymModule *source = self->skipped[context == CAPSYM_CONTEXT_GUEST_KERNEL];
  return capsym_module_merger_add (
      self, address, capsym_module_add_placeholder (source, address, 0, address), NULL);
}

void
capsym_module_merger_finish (CapsymModuleMerger *self)
{
  for (guint i = 0; i < self->variants->len; i++)
    {
      CapsymModule *module = ((ModuleVariant *)self->variants->pdata[i])->module;
      g_array_sort (module->ranges, capsym_compare_keys);
      capsym_module_join_ranges (module);
    }
}
