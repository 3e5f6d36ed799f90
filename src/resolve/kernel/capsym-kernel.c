#include "resolve/kernel/capsym-kernel-private.h"

#include "base/capsym-sort-private.h"
#include "capture/capsym-note-private.h"
#include "files/capsym-elf-private.h"

/* A module's range from some time on, or its end if there is no name. */
typedef struct
{
  guint64 start;
  guint64 end;
  gint64 from;
  const char *name;
  const char *build_id;
} Placing;

struct _CapsymKernel
{
  gboolean is_guest;
  CapsymKernelSymbolChoice choice;
  GStringChunk *strings;
  GPtrArray *areas;
  CapsymKernelArea *image;
  GHashTable *placed_modules; /* the names of those that have a range */

  GHashTable *announced_starts;

  /* Looked up in this order. */
  CapsymTimedRangeMap *announced; /* what the kernel reported as it came and went */
  CapsymTimedRangeMap *modules;
  CapsymTimedRangeMap *loose; /* code that only its symbols tell of */
};

static const CapsymKernelState *
get_state (const CapsymKernel *self, guint index)
{
  return &g_array_index (self->choice.states, CapsymKernelState, index);
}

/* Takes @string, which may be NULL. */
static const char *
keep (CapsymKernel *self, char *string)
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
  area->kind = self->is_guest                            ? CAPSYM_MODULE_GUEST
               : module == NULL                          ? CAPSYM_MODULE_KERNEL
               : g_str_equal (module, CAPSYM_BPF_MODULE) ? CAPSYM_MODULE_BPF
                                                         : CAPSYM_MODULE_KERNEL_MODULE;
  if (module == NULL)
    area->path = self->is_guest ? CAPSYM_GUEST_PATH : CAPSYM_KERNEL_PATH;
  else
    area->path = keep (self, g_strconcat (self->is_guest ? "[guest:" : "[", module, "]", NULL));
  g_ptr_array_add (self->areas, area);
  return area;
}

static void
list_placings (GArray *placings, const GArray *modules)
{
  for (guint i = 0; modules != NULL && i < modules->len; i++)
    {
      const CapsymKernelModule *module = &g_array_index (modules, CapsymKernelModule, i);
      const Placing placing = { module->start, module->end, G_MININT64, module->name };
      g_array_append_val (placings, placing);
    }
}

static void
list_noted_placings (CapsymKernel *self, GArray *placings, const CapsymCapture *capture)
{
  for (guint i = 0; i < capture->side_band->len; i++)
    {
      const CapsymFrame *frame = &g_array_index (capture->side_band, CapsymFrame, i);
      if (!capsym_note_is (frame, CAPSYM_NOTE_KERNEL_MAP)
          || (capsym_note_get_number (frame, "guest") != 0) != self->is_guest)
        continue;

      const Placing placing = {
        capsym_note_get_number (frame, "start"),
        capsym_note_get_number (frame, "end"),
        frame->time > capture->begin_time ? frame->time : G_MININT64,
        keep (self, capsym_note_dup_string (frame, "name")),
        keep (self, capsym_note_dup_string (frame, "build_id")),
      };
      g_array_append_val (placings, placing);
    }
}

static gboolean
has_placed_module (const CapsymKernelState *state, const Placing *placing)
{
  const CapsymKernelModule *module
      = capsym_kernel_modules_find (state->modules, placing->name, placing->start);

  return module != NULL
         && (placing->build_id == NULL || module->build_id == NULL
             || capsym_build_id_matches (placing->build_id, module->build_id));
}

/* The running kernel's symbols fit a module only if the same build is still where it was. */
static const CapsymKallsyms *
find_symbols_of (const CapsymKernel *self, const Placing *placing)
{
  for (guint i = 0; !self->choice.is_image_only && i < self->choice.states->len; i++)
    {
      const CapsymKernelState *state = get_state (self, i);
      if (!self->choice.is_running || has_placed_module (state, placing))
        return state->kallsyms;
    }
  return NULL;
}

static void
place_modules (CapsymKernel *self, const CapsymCapture *capture, const GArray *given_modules)
{
  g_autoptr (GArray) placings = g_array_new (FALSE, FALSE, sizeof (Placing));

  if (given_modules != NULL)
    list_placings (placings, given_modules);
  else
    list_noted_placings (self, placings, capture);
  if (placings->len == 0 && self->choice.states->len > 0)
    list_placings (placings, get_state (self, 0)->modules);

  /* Since Linux 6.4 a module's size counts data that lies elsewhere, so the next start ends it. */
  g_array_sort (placings, capsym_compare_keys);
  for (guint i = 0; i < placings->len; i++)
    {
      const Placing *placing = &g_array_index (placings, Placing, i);
      CapsymKernelArea *area = self->image;

      if (placing->name != NULL)
        {
          area = add_area (self, placing->name);
          area->base = placing->start;
          area->end = placing->end;
          area->build_id = placing->build_id;
          area->kallsyms = find_symbols_of (self, placing);
          g_hash_table_add (self->placed_modules, (gpointer)placing->name);
        }
      capsym_timed_range_map_add (self->modules, placing->start, placing->end, placing->from, area);
    }
}

/* kallsyms lists code that the kernel generates as if it were in a module. */
static gboolean
is_generated (const char *module)
{
  return g_str_equal (module, CAPSYM_BPF_MODULE) || g_str_has_prefix (module, "__builtin__");
}

static void
place_loose_symbols (CapsymKernel *self, const CapsymKernelState *state)
{
  g_autoptr (GHashTable) areas = g_hash_table_new (NULL, NULL);

  for (guint i = 0; i < state->kallsyms->symbols->len; i++)
    {
      const CapsymKernelSymbol *symbol
          = &g_array_index (state->kallsyms->symbols, CapsymKernelSymbol, i);
      if (symbol->module == NULL || g_hash_table_contains (self->placed_modules, symbol->module)
          || g_hash_table_contains (self->announced_starts, &symbol->start))
        continue;

      /* A module that the recording never saw in the list may have come after any sample. */
      if (self->choice.is_running && !is_generated (symbol->module))
        continue;

      CapsymKernelArea *area = g_hash_table_lookup (areas, symbol->module);
      if (area == NULL)
        {
          area = add_area (self, symbol->module);
          area->base = symbol->start;
          area->kallsyms = state->kallsyms;
          g_hash_table_insert (areas, (gpointer)symbol->module, area);
        }
      capsym_timed_range_map_add (self->loose, symbol->start, symbol->end, state->from, area);
    }
}

static void
place_announced_symbols (CapsymKernel *self, const CapsymCapture *capture)
{
  for (guint i = 0; i < capture->side_band->len; i++)
    {
      const CapsymFrame *frame = &g_array_index (capture->side_band, CapsymFrame, i);
      if (!capsym_note_is (frame, CAPSYM_NOTE_KERNEL_SYMBOL))
        continue;

      const char *module = keep (self, capsym_note_dup_string (frame, "module"));
      CapsymKernelArea *area = add_area (self, module != NULL ? module : CAPSYM_BPF_MODULE);
      area->base = capsym_note_get_number (frame, "start");
      area->end = capsym_note_get_number (frame, "end");
      area->symbol = keep (self, capsym_note_dup_string (frame, "name"));

      /* What goes without having come was there from the start. */
      const gboolean is_gone = capsym_note_get_number (frame, "gone") != 0;
      const gboolean is_first = g_hash_table_add (self->announced_starts, &area->base);
      if (is_first && (is_gone || frame->time <= capture->begin_time))
        capsym_timed_range_map_add (self->announced, area->base, area->end, G_MININT64, area);
      capsym_timed_range_map_add (self->announced, area->base, area->end, frame->time,
                                  is_gone ? self->image : area);
    }
}

static CapsymKernel *
finish (CapsymKernel *self, const CapsymCapture *capture, const GArray *given_modules)
{
  self->strings = g_string_chunk_new (4096);
  self->areas = g_ptr_array_new_with_free_func (g_free);
  self->placed_modules = g_hash_table_new (g_str_hash, g_str_equal);
  self->announced_starts = g_hash_table_new (g_int64_hash, g_int64_equal);
  self->announced = capsym_timed_range_map_new ();
  self->modules = capsym_timed_range_map_new ();
  self->loose = capsym_timed_range_map_new ();
  self->image = add_area (self, NULL);
  self->image->kallsyms = self->choice.states->len > 0 ? get_state (self, 0)->kallsyms : NULL;
  self->image->build_id = self->is_guest ? NULL : capture->origin.kernel_build_id;

  if (!self->is_guest)
    place_announced_symbols (self, capture);
  place_modules (self, capture, given_modules);
  for (guint i = 0; !self->choice.is_image_only && i < self->choice.states->len; i++)
    place_loose_symbols (self, get_state (self, i));

  capsym_timed_range_map_seal (self->announced);
  capsym_timed_range_map_seal (self->modules);
  capsym_timed_range_map_seal (self->loose);
  return self;
}

CapsymKernel *
capsym_kernel_new_for_host (CapsymCapture *capture, CapsymKernelInputs *inputs,
                            const GArray *live_states, gboolean is_this_boot)
{
  CapsymKernel *self = g_new0 (CapsymKernel, 1);
  capsym_kernel_symbol_choice_init (&self->choice, capture, inputs, live_states, is_this_boot);
  return finish (self, capture, inputs->host.modules);
}

CapsymKernel *
capsym_kernel_new_for_guest (CapsymCapture *capture, const CapsymKernelInputs *inputs)
{
  CapsymKernel *self = g_new0 (CapsymKernel, 1);
  self->is_guest = TRUE;
  capsym_kernel_symbol_choice_init_for_guest (&self->choice, inputs);
  return finish (self, capture, inputs->guest.modules);
}

void
capsym_kernel_free (CapsymKernel *self)
{
  capsym_timed_range_map_free (self->announced);
  capsym_timed_range_map_free (self->modules);
  capsym_timed_range_map_free (self->loose);
  g_hash_table_unref (self->placed_modules);
  g_hash_table_unref (self->announced_starts);
  g_ptr_array_unref (self->areas);
  g_string_chunk_free (self->strings);
  capsym_kernel_symbol_choice_clear (&self->choice);
  g_free (self);
}

const CapsymKernelArea *
capsym_kernel_locate (const CapsymKernel *self, guint64 address, gint64 time, CapsymSpan *span)
{
  const CapsymKernelArea *area
      = capsym_timed_range_map_lookup (self->announced, address, time, span);

  /* A module may be loaded where announced code has gone. */
  if (area == NULL || area == self->image)
    {
      const CapsymKernelArea *module
          = capsym_timed_range_map_lookup (self->modules, address, time, span);
      area = module != NULL ? module : area;
    }
  if (area == NULL)
    area = capsym_timed_range_map_lookup (self->loose, address, time, span);
  return area != NULL ? area : self->image;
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

gboolean
capsym_kernel_find_symbol (const CapsymKernelArea *area, guint64 address,
                           CapsymKernelSymbol *symbol)
{
  const CapsymKernel *self = area->kernel;

  if (area->symbol != NULL)
    {
      *symbol = (CapsymKernelSymbol){ area->base, area->end, area->symbol, area->module };
      return TRUE;
    }

  const guint64 shift = area == self->image ? self->choice.shift : 0;
  const CapsymKernelSymbol *found
      = area->kallsyms != NULL ? capsym_kallsyms_find (area->kallsyms, address - shift) : NULL;
  if (found == NULL || g_strcmp0 (found->module, area->module) != 0
      || found->start + shift < area->base)
    return FALSE;

  *symbol = (CapsymKernelSymbol){ found->start + shift,
                                  area->end != 0 ? MIN (found->end, area->end) : found->end + shift,
                                  found->name, found->module };
  return TRUE;
}
