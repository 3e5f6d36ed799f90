/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "resolve/kernel/capsym-kernel-private.h"

#include "base/capsym-sort-private.h"
#include "capture/capsym-note-private.h"
#include "files/capsym-elf-private.h"

/* The addresses of a kernel module from the time `from` on. Without a name, it is an unload. */
typedef struct
{
  guint64 start;
  guint64 end;
  gint64 from;
  const char *name;
  const char *build_id;
} ModuleRange;

struct _CapsymKernel
{
  gboolean is_guest;
  gint32 guest_pid;
  CapsymKernelSymbolChoice choice;
  GStringChunk *strings;
  GPtrArray *areas;
  CapsymKernelArea *image;
  CapsymKernelArea data;
  gboolean have_modules_changed;  /* during the recording, or since */
  GHashTable *modules_with_range; /* a set of names */

  GHashTable *reported_starts;

  /* Looked up in this order. */
  CapsymTimedRangeMap *reported; /* BPF programs and trampolines, from the kernel's records */
  CapsymTimedRangeMap *modules;
  CapsymTimedRangeMap *rangeless; /* code that kallsyms lists under a module with no known range */
};

static const CapsymKernelState *
get_state (const CapsymKernel *self, guint index)
{
  return &g_array_index (self->choice.states, CapsymKernelState, index);
}

/* Takes @string, which may be NULL. */
static const char *
intern_take (CapsymKernel *self, char *string)
{
  g_autofree char *taken = string;
  return taken != NULL ? g_string_chunk_insert_const (self->strings, taken) : NULL;
}

static CapsymKernelArea *
add_area (CapsymKernel *self, const char *module)
{
  CapsymKernelArea *area = g_new0 (CapsymKernelArea, 1);

  area->kernel = self;
  area->module = module;
  area->kind = self->is_guest ? CAPSYM_MODULE_GUEST
               : module == NULL || g_str_equal (module, CAPSYM_FREEBSD_KERNEL)
                   ? CAPSYM_MODULE_KERNEL
               : g_str_equal (module, CAPSYM_BPF_MODULE) ? CAPSYM_MODULE_BPF
                                                         : CAPSYM_MODULE_KERNEL_MODULE;
  if (module == NULL)
    area->path = self->is_guest ? CAPSYM_GUEST_PATH : CAPSYM_KERNEL_PATH;
  else
    area->path
        = intern_take (self, g_strconcat (self->is_guest ? "[guest:" : "[", module, "]", NULL));
  g_ptr_array_add (self->areas, area);
  return area;
}

static void
list_module_ranges (GArray *ranges, const GArray *modules)
{
  for (guint i = 0; modules != NULL && i < modules->len; i++)
    {
      const CapsymKernelModule *module = &g_array_index (modules, CapsymKernelModule, i);
      const ModuleRange range = { module->start, module->end, G_MININT64, module->name };
      g_array_append_val (ranges, range);
    }
}

static void
list_noted_module_ranges (CapsymKernel *self, GArray *ranges, const CapsymCapture *capture)
{
  for (guint i = 0; i < capture->side_band->len; i++)
    {
      const CapsymFrame *frame = &g_array_index (capture->side_band, CapsymFrame, i);
      if (!capsym_note_is (frame, CAPSYM_NOTE_KERNEL_MAP)
          || (capsym_note_get_number (frame, "guest") != 0) != self->is_guest)
        continue;

      const guint64 pid = capsym_note_get_number (frame, "pid");

      if (pid != 0 && pid != (guint64)self->guest_pid)
        continue;

      const ModuleRange range = {
        capsym_note_get_number (frame, "start"),
        capsym_note_get_number (frame, "end"),
        frame->time > capture->begin_time ? frame->time : G_MININT64,
        intern_take (self, capsym_note_dup_string (frame, "name")),
        intern_take (self, capsym_note_dup_string (frame, "build_id")),
      };
      g_array_append_val (ranges, range);
    }
}

static gboolean
has_module (const CapsymKernelState *state, const ModuleRange *range)
{
  const CapsymKernelModule *module
      = capsym_kernel_modules_find (state->modules, range->name, range->start);

  return module != NULL
         && (range->build_id == NULL || module->build_id == NULL
             || capsym_build_id_matches (range->build_id, module->build_id));
}

/* The running kernel's symbols fit a module only if the same build is still where it was. */
static const CapsymKallsyms *
find_symbols_of (const CapsymKernel *self, const ModuleRange *range)
{
  for (guint i = 0; !self->choice.is_image_only && i < self->choice.states->len; i++)
    {
      const CapsymKernelState *state = get_state (self, i);
      if (!self->choice.is_running || has_module (state, range))
        return state->kallsyms;
    }
  return NULL;
}

static void
add_modules (CapsymKernel *self, const CapsymCapture *capture, const GArray *given_modules)
{
  g_autoptr (GArray) ranges = g_array_new (FALSE, FALSE, sizeof (ModuleRange));

  if (given_modules != NULL)
    list_module_ranges (ranges, given_modules);
  else
    list_noted_module_ranges (self, ranges, capture);
  if (ranges->len == 0 && self->choice.states->len > 0)
    list_module_ranges (ranges, get_state (self, 0)->modules);

  /* Since Linux 6.4 a module's size counts data that lies elsewhere. Adding the ranges by address
   * lets each module hide the excess of the one before it. */
  g_array_sort (ranges, capsym_compare_keys);
  for (guint i = 0; i < ranges->len; i++)
    {
      const ModuleRange *range = &g_array_index (ranges, ModuleRange, i);
      CapsymKernelArea *area = self->image;

      if (range->name != NULL)
        {
          area = add_area (self, range->name);
          area->base = range->start;
          area->end = range->end;
          area->build_id = range->build_id;
          area->kallsyms = find_symbols_of (self, range);
          g_hash_table_add (self->modules_with_range, (gpointer)range->name);
        }
      self->have_modules_changed |= range->from != G_MININT64 || area->kallsyms == NULL;
      capsym_timed_range_map_add (self->modules, range->start, range->end, range->from, area);
    }
}

/* kallsyms lists code that the kernel generates as if it were in a module. */
static gboolean
is_generated (const char *module)
{
  return g_str_equal (module, CAPSYM_BPF_MODULE) || g_str_has_prefix (module, "__builtin__");
}

static void
add_rangeless_symbols (CapsymKernel *self, const CapsymKernelState *state)
{
  g_autoptr (GHashTable) areas = g_hash_table_new (NULL, NULL);

  for (guint i = 0; i < state->kallsyms->n_lines; i++)
    {
      if (capsym_kallsyms_get_module (state->kallsyms, i) == NULL)
        continue;

      const CapsymKernelSymbol symbol = capsym_kallsyms_get_function (state->kallsyms, i);

      if (symbol.name == NULL || g_hash_table_contains (self->modules_with_range, symbol.module)
          || g_hash_table_contains (self->reported_starts, &symbol.start))
        continue;

      /* A module that the recording never saw in /proc/modules may have been loaded after every
       * sample, at the addresses of another. */
      if (self->choice.is_running && !is_generated (symbol.module))
        continue;

      CapsymKernelArea *area = g_hash_table_lookup (areas, symbol.module);
      if (area == NULL)
        {
          area = add_area (self, symbol.module);
          area->base = symbol.start;
          area->kallsyms = state->kallsyms;
          g_hash_table_insert (areas, (gpointer)symbol.module, area);
        }
      capsym_timed_range_map_add (self->rangeless, symbol.start, symbol.end, state->from, area);
    }
}

static void
add_reported_symbols (CapsymKernel *self, const CapsymCapture *capture)
{
  for (guint i = 0; i < capture->side_band->len; i++)
    {
      const CapsymFrame *frame = &g_array_index (capture->side_band, CapsymFrame, i);
      if (!capsym_note_is (frame, CAPSYM_NOTE_KERNEL_SYMBOL))
        continue;

      const char *module = intern_take (self, capsym_note_dup_string (frame, "module"));
      CapsymKernelArea *area = add_area (self, module != NULL ? module : CAPSYM_BPF_MODULE);
      area->base = capsym_note_get_number (frame, "start");
      area->end = capsym_note_get_number (frame, "end");
      area->symbol = intern_take (self, capsym_note_dup_string (frame, "name"));

      /* An unload with no earlier load means that it was loaded before the recording began. */
      const gboolean is_gone = capsym_note_get_number (frame, "gone") != 0;
      const gboolean is_first = g_hash_table_add (self->reported_starts, &area->base);
      if (is_first && (is_gone || frame->time <= capture->begin_time))
        capsym_timed_range_map_add (self->reported, area->base, area->end, G_MININT64, area);
      capsym_timed_range_map_add (self->reported, area->base, area->end, frame->time,
                                  is_gone ? self->image : area);
    }
}

static CapsymKernel *
add_areas (CapsymKernel *self, const CapsymCapture *capture, const GArray *given_modules)
{
  self->strings = g_string_chunk_new (4096);
  self->areas = g_ptr_array_new_with_free_func (g_free);
  self->modules_with_range = g_hash_table_new (g_str_hash, g_str_equal);
  self->reported_starts = g_hash_table_new (g_int64_hash, g_int64_equal);
  self->reported = capsym_timed_range_map_new ();
  self->modules = capsym_timed_range_map_new ();
  self->rangeless = capsym_timed_range_map_new ();
  self->image = add_area (self, NULL);
  self->image->kallsyms = self->choice.states->len > 0 ? get_state (self, 0)->kallsyms : NULL;
  self->image->build_id = self->is_guest ? NULL : capture->origin.kernel_build_id;

  self->data = (CapsymKernelArea){ self, CAPSYM_MODULE_DATA, CAPSYM_KERNEL_PATH,
                                   .kallsyms = self->image->kallsyms };

  if (!self->is_guest)
    add_reported_symbols (self, capture);
  add_modules (self, capture, given_modules);
  for (guint i = 0; !self->choice.is_image_only && i < self->choice.states->len; i++)
    add_rangeless_symbols (self, get_state (self, i));

  capsym_timed_range_map_build_index (self->reported);
  capsym_timed_range_map_build_index (self->modules);
  capsym_timed_range_map_build_index (self->rangeless);
  return self;
}

CapsymKernel *
capsym_kernel_new_for_host (CapsymCapture *capture, CapsymKernelInputs *inputs,
                            const GArray *live_states, gboolean is_this_boot)
{
  CapsymKernel *self = g_new0 (CapsymKernel, 1);
  capsym_kernel_symbol_choice_init (&self->choice, capture, inputs, live_states, is_this_boot);
  return add_areas (self, capture, inputs->host.modules);
}

CapsymKernel *
capsym_kernel_new_for_guest (CapsymCapture *capture, const CapsymKernelInputs *inputs, gint32 pid)
{
  CapsymKernel *self = g_new0 (CapsymKernel, 1);
  const CapsymKernelState *given = capsym_kernel_inputs_get_guest (inputs, pid);

  self->is_guest = TRUE;
  self->guest_pid = pid;
  capsym_kernel_symbol_choice_init_for_guest (&self->choice, given);
  return add_areas (self, capture, given->modules);
}

void
capsym_kernel_free (CapsymKernel *self)
{
  capsym_timed_range_map_free (self->reported);
  capsym_timed_range_map_free (self->modules);
  capsym_timed_range_map_free (self->rangeless);
  g_hash_table_unref (self->modules_with_range);
  g_hash_table_unref (self->reported_starts);
  g_ptr_array_unref (self->areas);
  g_string_chunk_free (self->strings);
  capsym_kernel_symbol_choice_clear (&self->choice);
  g_free (self);
}

const CapsymKernelArea *
capsym_kernel_locate (const CapsymKernel *self, guint64 address, gint64 time, CapsymSpan *span)
{
  const CapsymKernelArea *area
      = capsym_timed_range_map_lookup (self->reported, address, time, span);

  /* A module may be loaded where reported code has gone. */
  if (area == NULL || area == self->image)
    {
      const CapsymKernelArea *module
          = capsym_timed_range_map_lookup (self->modules, address, time, span);
      area = module != NULL ? module : area;
    }
  if (area == NULL)
    area = capsym_timed_range_map_lookup (self->rangeless, address, time, span);
  return area != NULL ? area : self->image;
}

const CapsymKernelArea *
capsym_kernel_get_data (const CapsymKernel *self)
{
  return &self->data;
}

gboolean
capsym_kernel_has_names (const CapsymKernelArea *area)
{
  const CapsymKernel *self = area->kernel;

  return area->kallsyms != NULL || area->symbol != NULL
         || (area == self->image && self->choice.vmlinux != NULL);
}

const CapsymKernelSymbolChoice *
capsym_kernel_get_symbol_choice (const CapsymKernel *self)
{
  return &self->choice;
}

/* A module's data lies outside its range, so nothing says when it was there. It is named only if no
 * module came or went. */
static gboolean
find_variable (const CapsymKernel *self, guint64 address, CapsymKernelSymbol *symbol)
{
  const guint64 shift = self->choice.shift;
  const CapsymKernelSymbol found
      = capsym_kallsyms_find_variable (self->data.kallsyms, address - shift);

  if (found.name == NULL
      || (found.module != NULL && (self->choice.is_image_only || self->have_modules_changed)))
    return FALSE;
  *symbol
      = (CapsymKernelSymbol){ found.start + shift, found.end + shift, found.name, found.module };
  return TRUE;
}

gboolean
capsym_kernel_find_symbol (const CapsymKernelArea *area, guint64 address,
                           CapsymKernelSymbol *symbol)
{
  const CapsymKernel *self = area->kernel;

  if (area == &self->data)
    return find_variable (self, address, symbol);
  if (area->symbol != NULL)
    {
      *symbol = (CapsymKernelSymbol){ area->base, area->end, area->symbol, area->module };
      return TRUE;
    }

  const guint64 shift = area == self->image ? self->choice.shift : 0;
  const CapsymKernelSymbol found = capsym_kallsyms_find_function (area->kallsyms, address - shift);
  if (found.name == NULL || g_strcmp0 (found.module, area->module) != 0
      || found.start + shift < area->base)
    return FALSE;

  *symbol = (CapsymKernelSymbol){ found.start + shift,
                                  area->end != 0 ? MIN (found.end, area->end) : found.end + shift,
                                  found.name, found.module };
  return TRUE;
}
