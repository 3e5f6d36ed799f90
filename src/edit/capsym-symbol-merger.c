/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "edit/capsym-symbol-merger-private.h"

#include "capture/capsym-address-cache-private.h"
#include "edit/capsym-module-merger-private.h"

/* One address of the result, for the time in which it had one function. */
typedef struct
{
  CapsymMapping mapping;
  const CapsymFunction *function;
  const char *input_name;
} MergedAddress;

struct _CapsymSymbolMerger
{
  CapsymSymbolIndex *symbol_index;
  gboolean user_only;
  gboolean is_one_kernel;
  CapsymModuleMerger *modules;
  GArray *entries;

  CapsymSymbolMergerInput input;
  CapsymAddressCache seen; /* the current input's addresses that have an entry */
  gint32 new_pid;          /* of the sample that is being added */
};

CapsymSymbolMerger *
capsym_symbol_merger_new (CapsymRange kernel_range, gboolean user_only, gboolean is_one_kernel)
{
  CapsymSymbolMerger *self = g_new0 (CapsymSymbolMerger, 1);

  self->symbol_index = capsym_symbol_index_new ();
  self->symbol_index->kernel_range = kernel_range;
  self->user_only = user_only;
  self->is_one_kernel = is_one_kernel;
  self->modules = capsym_module_merger_new (self->symbol_index);
  self->entries = g_array_new (FALSE, FALSE, sizeof (MergedAddress));

  return self;
}

void
capsym_symbol_merger_free (CapsymSymbolMerger *self)
{
  capsym_address_cache_clear (&self->seen);
  g_array_unref (self->entries);
  capsym_module_merger_free (self->modules);
  g_clear_pointer (&self->symbol_index, capsym_symbol_index_free);
  g_free (self);
}

/* Kernel addresses and those of pid 0 are not renumbered, so several inputs may have them. */
static gboolean
is_shared (const CapsymMapping *mapping)
{
  return mapping->pid <= 0;
}

/* The address at @depth as its input reads it. That differs from the result's reading in a stack
 * without markers, if the two have different kernel ranges. */
static CapsymAddress
read_as_input (const CapsymSymbolMerger *self, const CapsymSample *sample, guint depth)
{
  CapsymStackWalk walk
      = capsym_stack_walk (sample->addresses, sample->n_addresses,
                           capsym_symbolizer_get_kernel_range (self->input.symbolizer));
  CapsymAddress address = { 0 };

  for (guint i = 0; i <= depth; i++)
    capsym_stack_walk_next (&walk, &address);
  return address;
}

static guint
add_entry (CapsymAddressCache *seen, const CapsymSample *sample, CapsymAddress in_result,
           guint depth, guint32 *value)
{
  CapsymSymbolMerger *self = seen->user_data;
  const CapsymSymbolMergerInput *input = &self->input;
  const guint64 old_target = capsym_address_get_target (in_result);
  const guint64 target = capsym_address_is_jitmap (in_result.address)
                             ? capsym_frame_copier_map_address (input->copier, in_result.address)
                             : old_target;
  MergedAddress entry = { { .pid = capsym_context_is_by_pid (in_result.context) ? self->new_pid : 0,
                            .context = in_result.context },
                          .input_name = input->name };
  CapsymSymbolized found;

  capsym_symbolizer_lookup (
      input->symbolizer, sample->pid, sample->time,
      capsym_context_is_data (in_result.context) ? in_result : read_as_input (self, sample, depth),
      &found);
  if (is_shared (&entry.mapping))
    capsym_span_narrow_times (&found.span, input->first_time, input->last_time);
  entry.mapping.span = (CapsymSpan){
    target, target,
    capsym_time_add (found.span.from, found.span.from == G_MININT64 ? 0 : input->time_shift_ns),
    capsym_time_add (found.span.until, found.span.until == G_MAXINT64 ? 0 : input->time_shift_ns)
  };

  if (self->user_only && in_result.context == CAPSYM_CONTEXT_KERNEL_DATA)
    found.function = input->symbolizer->unknown_data;

  /* A jitmap's offsets are its addresses. */
  CapsymFunction function = *found.function;
  entry.mapping.offset = found.offset + (target - old_target);
  if (target != old_target && function.is_named)
    function.offset = function.vaddr = target;

  if (self->user_only && capsym_context_is_kernel (in_result.context)
      && !capsym_module_is_from_jitmap (function.module))
    entry.function = capsym_module_merger_add_skipped_kernel (self->modules, in_result.context,
                                                              entry.mapping.offset = target);
  else
    entry.function
        = capsym_module_merger_add (self->modules, entry.mapping.offset, &function, found.line);
  entry.mapping.module = entry.function->module;
  g_array_append_val (self->entries, entry);
  return capsym_address_cache_add_span (seen, found.span.from, found.span.until, NULL);
}

void
capsym_symbol_merger_begin_input (CapsymSymbolMerger *self, const CapsymSymbolMergerInput *input)
{
  self->input = *input;
  capsym_address_cache_clear (&self->seen);
  capsym_address_cache_init (&self->seen, self->symbol_index->kernel_range, add_entry, self);
  capsym_module_merger_begin_input (self->modules);
}

void
capsym_symbol_merger_add_sample (CapsymSymbolMerger *self, const CapsymSample *sample,
                                 gint32 new_pid)
{
  self->new_pid = new_pid;
  capsym_address_cache_count (&self->seen, sample, 1);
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
  const CapsymMapping *left = &((const MergedAddress *)a)->mapping,
                      *right = &((const MergedAddress *)b)->mapping;
  const int by_address = compare_addresses (left, right);
  return by_address != 0 ? by_address : CAPSYM_COMPARE (left->span.from, right->span.from);
}

/* Sysprof keeps one name for a kernel address, whatever the process, so inputs must not disagree.
 * @earlier's address is at most @later's. */
static gboolean
check_kernel_names (const MergedAddress *earlier, const MergedAddress *later, GError **error)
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
               _ ("Cannot merge “%s” and “%s”: they are from different boots, and the same kernel "
                  "address is %s in the first and %s in the second, which Sysprof cannot tell "
                  "apart; add --user-only to leave kernel symbols out"),
               earlier->input_name, later->input_name, function->name, later->function->name);
  return FALSE;
}

/* Makes the times of two entries of one address disjoint. Returns whether @next is still needed. */
static gboolean
resolve_overlap (const CapsymSymbolMerger *self, MergedAddress *last, MergedAddress *next)
{
  const gboolean is_same
      = last->function == next->function && last->mapping.offset == next->mapping.offset;
  const gboolean overlap = next->mapping.span.from <= last->mapping.span.until;
  const gboolean only_one_is_named
      = last->function->is_named != next->function->is_named
        && (overlap || (self->is_one_kernel && capsym_context_is_kernel (next->mapping.context)));
  const CapsymSpan both
      = { last->mapping.span.start, last->mapping.span.last, last->mapping.span.from,
          MAX (last->mapping.span.until, next->mapping.span.until) };

  if (only_one_is_named || (is_same && (overlap || is_shared (&next->mapping))))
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
resolve_overlaps (CapsymSymbolMerger *self, GError **error)
{
  MergedAddress *all = (MergedAddress *)self->entries->data;
  guint n_kept = 0;

  g_array_sort (self->entries, compare_entries);
  for (guint i = 0; i < self->entries->len; i++)
    {
      MergedAddress *last = n_kept > 0 ? &all[n_kept - 1] : NULL;

      if (last != NULL && !self->is_one_kernel && !check_kernel_names (last, &all[i], error))
        return FALSE;
      if (last == NULL || compare_addresses (&last->mapping, &all[i].mapping) != 0
          || resolve_overlap (self, last, &all[i]))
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
  if (!resolve_overlaps (self, error))
    return NULL;

  const MergedAddress *all = (const MergedAddress *)self->entries->data;
  for (guint i = 0; i < self->entries->len; i++)
    {
      CapsymMapping mapping = all[i].mapping;

      /* A shared address holds for all time unless another entry follows or precedes it. It can
       * then share a mapping with its neighbours, whichever inputs sampled them. */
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
  capsym_symbol_index_finish (self->symbol_index);
  return g_steal_pointer (&self->symbol_index);
}
