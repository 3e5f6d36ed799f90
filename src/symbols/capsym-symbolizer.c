/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "symbols/capsym-symbolizer-private.h"

/* A file that is absent is no error. */
static GBytes *
read_file (CapsymSymbolizer *self, const char *path, GError **error)
{
  return capsym_capture_has_file (self->capture, path)
             ? capsym_capture_dup_file (self->capture, path, error)
             : NULL;
}

static void
read_symbols (CapsymSymbolizer *self)
{
  g_autoptr (GError) index_error = NULL;
  g_autoptr (GError) table_error = NULL;
  g_autoptr (GBytes) index = read_file (self, CAPSYM_INDEX_FILE, &index_error);

  if (index != NULL
      && (self->index = capsym_symbol_index_new_from_bytes (index, &index_error)) != NULL)
    return;

  g_autoptr (GBytes) table = read_file (self, CAPSYM_SYMBOLS_FILE, &table_error);

  if (table != NULL)
    self->table = capsym_symbol_table_new_from_blob (table, self->capture->swap, &table_error);
  if (index_error != NULL || table_error != NULL)
    self->warning = g_strdup ((index_error != NULL ? index_error : table_error)->message);
}

/* A function that is no code, in a module of its own. */
static const CapsymFunction *
new_stand_in (const char *path, const char *name)
{
  return capsym_module_copy_function (capsym_module_new (CAPSYM_MODULE_UNKNOWN, path),
                                      &(CapsymFunction){ .name = name });
}

CapsymSymbolizer *
capsym_symbolizer_new (CapsymCapture *capture)
{
  CapsymSymbolizer *self = g_atomic_rc_box_new0 (CapsymSymbolizer);

  self->capture = g_object_ref (capture);
  self->processes = capsym_process_table_new (capture);
  self->unknown = capsym_module_add_placeholder (
      capsym_module_new (CAPSYM_MODULE_UNKNOWN, CAPSYM_UNKNOWN_PATH), 0, 0, 0);
  self->cut = new_stand_in (CAPSYM_CUT_PATH, CAPSYM_CUT_PLACEHOLDER);
  self->running = new_stand_in (CAPSYM_RUNNING_PATH, "(running)");
  self->ready = new_stand_in (CAPSYM_READY_PATH, "(ready)");
  self->blocked = new_stand_in (CAPSYM_BLOCKED_PATH, "(blocked)");
  self->unknown_data = capsym_module_add_placeholder (
      capsym_module_new (CAPSYM_MODULE_DATA, CAPSYM_MEMORY_PATH), 0, 0, 0);
  g_mutex_init (&self->stock_lock);
  read_symbols (self);
  return self;
}

CapsymSymbolizer *
capsym_symbolizer_ref (CapsymSymbolizer *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
clear_symbolizer (gpointer data)
{
  CapsymSymbolizer *self = data;

  g_clear_pointer (&self->stock, capsym_stock_symbols_free);
  g_clear_pointer (&self->index, capsym_symbol_index_free);
  g_clear_pointer (&self->table, capsym_symbol_table_free);
  capsym_module_free (self->unknown->module);
  capsym_module_free (self->cut->module);
  capsym_module_free (self->unknown_data->module);
  capsym_module_free (self->running->module);
  capsym_module_free (self->ready->module);
  capsym_module_free (self->blocked->module);
  capsym_process_table_free (self->processes);
  g_object_unref (self->capture);
  g_mutex_clear (&self->stock_lock);
  g_free (self->warning);
}

void
capsym_symbolizer_unref (CapsymSymbolizer *self)
{
  g_atomic_rc_box_release_full (self, clear_symbolizer);
}

void
capsym_symbolizer_lookup (CapsymSymbolizer *self, gint32 pid, gint64 time, CapsymAddress address,
                          CapsymSymbolized *result)
{
  const guint64 target = capsym_address_get_target (address);
  const CapsymMapping *mapping
      = self->index != NULL ? capsym_symbol_index_find_mapping (self->index, address.context, pid,
                                                                target, time, &CAPSYM_SPAN_ALL)
                            : NULL;

  if (mapping != NULL && capsym_mapping_symbolize (mapping, target, FALSE, result))
    return;
  if (capsym_context_is_data (address.context))
    {
      *result = (CapsymSymbolized){ self->unknown_data, .offset = target, .span = CAPSYM_SPAN_ALL };
      if (self->index != NULL)
        capsym_span_narrow_times (&result->span, time, time);
      return;
    }

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->stock_lock);

  if (self->stock == NULL)
    self->stock = capsym_stock_symbols_new (self->capture, self->processes, self->table);
  capsym_stock_symbols_lookup (self->stock, pid, time, address, result);

  /* The answer holds only for this moment, since the index may know the address at another. */
  if (self->index != NULL)
    capsym_span_narrow_times (&result->span, time, time);
}

GArray *
capsym_symbolizer_name_stack (CapsymSymbolizer *self, const CapsymSample *sample)
{
  GArray *stack = g_array_sized_new (FALSE, FALSE, sizeof (CapsymSymbolized), sample->n_addresses);
  CapsymStackWalk walk = capsym_stack_walk (sample->addresses, sample->n_addresses,
                                            capsym_symbolizer_get_kernel_range (self));
  CapsymAddress address;
  CapsymSymbolized found;

  while (capsym_stack_walk_next (&walk, &address))
    {
      capsym_symbolizer_lookup (self, sample->pid, sample->time, address, &found);
      g_array_append_val (stack, found);
    }
  for (guint i = stack->len; i-- > 1;)
    {
      CapsymSymbolized *caller = &g_array_index (stack, CapsymSymbolized, i), *called = caller - 1;
      const CapsymFunction *callee = caller->line != NULL ? caller->line->callee : NULL;

      if (!capsym_call_tells (caller->function, callee, called->function))
        continue;
      if (!capsym_callee_has_lines_of (callee, called->function))
        called->line = NULL;
      called->function = callee;
    }
  return stack;
}
