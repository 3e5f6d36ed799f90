#include "edit/capsym-symbol-merger-private.h"

#include "capture/capsym-address-cache-private.h"
#include "edit/capsym-module-merger-private.h"

/* One address over the time that it meant one thing, in the terms of the result. */
typedef struct
{
  CapsymMapping mapping;
  const CapsymFunction *function;
  const char *input_name;
} Entry;

struct _CapsymSymbolMerger
{
  CapsymSymbolIndex *symbol_index;
  gboolean user_only;
  gboolean is_one_kernel;
  CapsymModuleMerger *modules;
  GArray *entries;

  CapsymSymbolMergerInput input;
  GHashTable *seen; /* by the input's pid: a CapsymAddressCache of indexes of entries */
};

static void
free_table (gpointer table)
{
  capsym_address_cache_clear (table);
  g_free (table);
}

CapsymSymbolMerger *
capsym_symbol_merger_new (CapsymRange kernel_range, gboolean user_only, gboolean is_one_kernel)
{
  CapsymSymbolMerger *self = g_new0 (CapsymSymbolMerger, 1);

  self->symbol_index = capsym_symbol_index_new ();
  self->symbol_index->kernel_range = kernel_range;
  self->user_only = user_only;
  self->is_one_kernel = is_one_kernel;
  self->modules = capsym_module_merger_new (self->symbol_index);
  self->entries = g_array_new (FALSE, FALSE, sizeof (Entry));
  self->seen = g_hash_table_new_full (NULL, NULL, NULL, free_table);
  return self;
}

void
capsym_symbol_merger_free (CapsymSymbolMerger *self)
{
  g_hash_table_unref (self->seen);
  g_array_unref (self->entries);
  capsym_module_merger_free (self->modules);
  g_clear_pointer (&self->symbol_index, capsym_symbol_index_free);
  g_free (self);
}

void
capsym_symbol_merger_begin_input (CapsymSymbolMerger *self, const CapsymSymbolMergerInput *input)
{
  self->input = *input;
  g_hash_table_remove_all (self->seen);
  capsym_module_merger_begin_input (self->modules);
}

/* Whether several inputs may have something at its addresses. */
static gboolean
is_shared (const CapsymMapping *mapping)
{
  return mapping->pid <= 0;
}

/* The two readings of the address differ where the result has another kernel range. */
static void
add_entry (CapsymSymbolMerger *self, const CapsymFrame *frame, gint32 new_pid,
           CapsymAddress in_input, CapsymAddress in_result)
{
  const CapsymSymbolMergerInput *input = &self->input;
  const guint64 old_target = capsym_address_get_target (in_result);
  const guint64 target = capsym_address_is_jitmap (in_result.address)
                             ? capsym_frame_copier_map_address (input->copier, in_result.address)
                             : old_target;
  Entry entry = { { .pid = in_result.context == CAPSYM_CONTEXT_USER ? new_pid : 0,
                    .context = in_result.context },
                  .input_name = input->name };
  CapsymSymbolized hit;

  capsym_symbolizer_lookup (input->names, frame->pid, frame->time, in_input, &hit);
  if (is_shared (&entry.mapping))
    capsym_span_narrow_times (&hit.span, input->first_time, input->last_time);
  entry.mapping.span = (CapsymSpan){
    target, target,
    capsym_time_add (hit.span.from, hit.span.from == G_MININT64 ? 0 : input->time_shift_ns),
    capsym_time_add (hit.span.until, hit.span.until == G_MAXINT64 ? 0 : input->time_shift_ns)
  };

  /* A jitmap's offsets are its addresses. */
  CapsymFunction function = *hit.function;
  entry.mapping.offset = hit.offset + (target - old_target);
  if (target != old_target && function.is_named)
    function.offset = function.vaddr = target;

  if (self->user_only && capsym_context_is_kernel (in_result.context))
    entry.function = capsym_module_merger_add_skipped_kernel (self->modules, in_result.context,
                                                              entry.mapping.offset = target);
  else
    entry.function
        = capsym_module_merger_add (self->modules, entry.mapping.offset, &function, hit.line);
  entry.mapping.module = entry.function->module;
  g_array_append_val (self->entries, entry);
}

void
capsym_symbol_merger_add_stack (CapsymSymbolMerger *self, const CapsymFrame *frame, gint32 new_pid)
{
  const gint64 time = capsym_time_add (frame->time, self->input.time_shift_ns);
  CapsymStackWalk of_input
      = capsym_stack_walk (frame->stack.addresses, frame->stack.n_addresses,
                           capsym_symbolizer_get_kernel_range (self->input.names));
  CapsymStackWalk of_result = capsym_stack_walk (frame->stack.addresses, frame->stack.n_addresses,
                                                 self->symbol_index->kernel_range);
  CapsymAddressCache *seen = g_hash_table_lookup (self->seen, GINT_TO_POINTER (frame->pid));
  CapsymAddress in_input, in_result;

  if (seen == NULL)
    g_hash_table_insert (self->seen, GINT_TO_POINTER (frame->pid),
                         seen = g_new0 (CapsymAddressCache, 1));
  capsym_address_cache_expect (seen, frame->stack.addresses, frame->stack.n_addresses);
  while (capsym_stack_walk_next (&of_input, &in_input)
         && capsym_stack_walk_next (&of_result, &in_result))
    {
      CapsymAddressSlot *slot = capsym_address_cache_find (seen, in_result.address,
                                                           capsym_address_get_kind (in_result));
      if (slot->kind != 0
          && capsym_span_has_time (
              &g_array_index (self->entries, Entry, slot->meaning).mapping.span, time))
        continue;
      capsym_address_cache_fill (seen, slot, in_result, self->entries->len);
      add_entry (self, frame, new_pid, in_input, in_result);
    }
}

static int
compare_spaces (const CapsymMapping *left, const CapsymMapping *right)
{
  return left->context != right->context ? CAPSYM_COMPARE (left->context, right->context)
                                         : CAPSYM_COMPARE ((guint32)left->pid, (guint32)right->pid);
}

static int
compare_addresses (const CapsymMapping *left, const CapsymMapping *right)
{
  const int by_space = compare_spaces (left, right);
  return by_space != 0 ? by_space : CAPSYM_COMPARE (left->span.start, right->span.start);
}

static int
compare_entries (gconstpointer a, gconstpointer b)
{
  const CapsymMapping *left = &((const Entry *)a)->mapping, *right = &((const Entry *)b)->mapping;
  const int by_address = compare_addresses (left, right);
  return by_address != 0 ? by_address : CAPSYM_COMPARE (left->span.from, right->span.from);
}

/* Sysprof keeps one name for a kernel address, whatever the process. @later is at no lower one. */
static gboolean
check_kernel_names (const Entry *earlier, const Entry *later, GError **error)
{
  const CapsymFunction *function = earlier->function;
  const guint64 distance = later->mapping.span.start - earlier->mapping.span.start;
  const guint64 into = earlier->mapping.offset - function->offset;

  if (!capsym_context_is_kernel (later->mapping.context)
      || earlier->mapping.context != later->mapping.context
      || earlier->input_name == later->input_name
      || !(function->is_named || later->function->is_named)
      || g_str_equal (function->name, later->function->name)
      || (distance > 0 && (into >= function->size || distance >= function->size - into)))
    return TRUE;

  g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
               _ ("Cannot merge “%s” and “%s”: they are from different boots and one kernel "
                  "address is %s in one and %s in the other, which Sysprof would mix up; add "
                  "--user-only to leave kernel names out"),
               earlier->input_name, later->input_name, function->name, later->function->name);
  return FALSE;
}

/* Makes the times of two entries of one address disjoint. Returns whether @next is left over. */
static gboolean
settle (const CapsymSymbolMerger *self, Entry *last, Entry *next)
{
  const gboolean is_same
      = last->function == next->function && last->mapping.offset == next->mapping.offset;
  const gboolean overlap = next->mapping.span.from <= last->mapping.span.until;
  const gboolean one_knows_better
      = last->function->is_named != next->function->is_named
        && (overlap || (self->is_one_kernel && capsym_context_is_kernel (next->mapping.context)));
  const CapsymSpan both
      = { last->mapping.span.start, last->mapping.span.last, last->mapping.span.from,
          MAX (last->mapping.span.until, next->mapping.span.until) };

  if (one_knows_better || (is_same && (overlap || is_shared (&next->mapping))))
    {
      *last = next->function->is_named ? *next : *last;
      last->mapping.span = both;
      return FALSE;
    }
  if (next->mapping.span.until <= last->mapping.span.until)
    return FALSE;
  next->mapping.span.from = MAX (next->mapping.span.from, last->mapping.span.until + 1);
  return TRUE;
}

static gboolean
settle_entries (CapsymSymbolMerger *self, GError **error)
{
  Entry *all = (Entry *)self->entries->data;
  guint n_kept = 0;

  g_array_sort (self->entries, compare_entries);
  for (guint i = 0; i < self->entries->len; i++)
    {
      Entry *last = n_kept > 0 ? &all[n_kept - 1] : NULL;

      if (last != NULL && !self->is_one_kernel && !check_kernel_names (last, &all[i], error))
        return FALSE;
      if (last == NULL || compare_addresses (&last->mapping, &all[i].mapping) != 0
          || settle (self, last, &all[i]))
        all[n_kept++] = all[i];
    }
  g_array_set_size (self->entries, n_kept);
  return TRUE;
}

/* No other sampled address lies between neighbours, so they can share a mapping. */
static void
add_mapping (GArray *mappings, const CapsymMapping *next)
{
  CapsymMapping *last
      = mappings->len > 0 ? &g_array_index (mappings, CapsymMapping, mappings->len - 1) : NULL;

  if (last != NULL && compare_spaces (last, next) == 0 && last->module == next->module
      && last->span.from == next->span.from && last->span.until == next->span.until
      && capsym_mapping_get_offset (last, next->span.start) == next->offset)
    last->span.last = next->span.last;
  else
    g_array_append_vals (mappings, next, 1);
}

CapsymSymbolIndex *
capsym_symbol_merger_finish (CapsymSymbolMerger *self, GError **error)
{
  if (!settle_entries (self, error))
    return NULL;

  const Entry *all = (const Entry *)self->entries->data;
  for (guint i = 0; i < self->entries->len; i++)
    {
      CapsymMapping mapping = all[i].mapping;

      /* Which inputs sampled an address must not keep it from its neighbours. */
      if (is_shared (&mapping)
          && (i == 0 || compare_addresses (&all[i - 1].mapping, &mapping) != 0))
        mapping.span.from = G_MININT64;
      if (is_shared (&mapping)
          && (i + 1 == self->entries->len
              || compare_addresses (&all[i + 1].mapping, &mapping) != 0))
        mapping.span.until = G_MAXINT64;
      add_mapping (self->symbol_index->mappings, &mapping);
    }
  capsym_module_merger_finish (self->modules);
  capsym_symbol_index_seal (self->symbol_index);
  return g_steal_pointer (&self->symbol_index);
}
