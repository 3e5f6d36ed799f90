/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "resolve/kernel/capsym-kernel-watch-private.h"

#include "base/capsym-sort-private.h"
#include "base/capsym-timed-range-map-private.h"
#include "capture/capsym-capture-private.h"
#include "capture/capsym-writer-private.h"
#include "resolve/kernel/capsym-bpf-private.h"
#include "resolve/kernel/capsym-kernel-notes-private.h"
#include "resolve/kernel/capsym-module-watch-private.h"
#include "resolve/kernel/capsym-running-kernel-private.h"

/* An address outside the image is checked once for each block of this size, the smallest that the
 * kernel allocates for generated code. */
#define MISS_SIZE 64

struct _CapsymKernelWatch
{
  CapsymWriter *writer;
  char *root;
  gint64 interval_ns;
  GThread *thread;
  GArray *states;
  CapsymModuleWatch modules;
  gint64 last_look;

  /* Written once, before `has_image` is set. */
  CapsymRange image;
  gint has_image;

  GMutex mutex; /* guards `states` and all that follows */
  GCond wake;
  CapsymTimedRangeMap *known; /* code whose name came with a record, such as a BPF program */
  GHashTable *misses;
  GArray *unchecked;    /* addresses that are new since the last look */
  GHashTable *bpf_code; /* the CapsymBpfCode that notes say is loaded */
  gint64 gap_start;     /* of the first gap since the last look, or 0 */
  gboolean is_stopping;
};

static const CapsymKernelState *
get_latest (const CapsymKernelWatch *self)
{
  static const CapsymKernelState none;
  return self->states->len > 0
             ? &g_array_index (self->states, CapsymKernelState, self->states->len - 1)
             : &none;
}

static gboolean
has_unknown_address (CapsymKernelWatch *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  const CapsymKernelState *state = get_latest (self);
  gboolean found = FALSE;

  for (guint i = 0;
       !found && state->kallsyms != NULL && !state->kallsyms->is_hidden && i < self->unchecked->len;
       i++)
    {
      const guint64 address = g_array_index (self->unchecked, guint64, i);
      const CapsymKernelModule *module
          = state->modules != NULL ? capsym_array_find_floor (state->modules, address) : NULL;
      found = capsym_kallsyms_find_function (state->kallsyms, address).name == NULL
              && (module == NULL || address >= module->end)
              && capsym_timed_range_map_lookup (self->known, address, 0, &CAPSYM_SPAN_ALL) == NULL;
    }
  g_array_set_size (self->unchecked, 0);
  return found;
}

static void
describe_kernel (CapsymKernelWatch *self, const CapsymKallsyms *kallsyms)
{
  g_auto (CapsymOrigin) origin = { .kernel_build_id = capsym_running_kernel_dup_build_id () };

  if (kallsyms != NULL && (kallsyms->text_address != 0 || kallsyms->stext_address != 0))
    {
      origin.reference_symbol = g_strdup (kallsyms->text_address != 0 ? "_text" : "_stext");
      origin.reference_address
          = kallsyms->text_address != 0 ? kallsyms->text_address : kallsyms->stext_address;

      /* The image's text is the unbroken run of functions from there on. */
      self->image = (CapsymRange){ MAX (kallsyms->text_address, kallsyms->stext_address),
                                   MAX (kallsyms->text_address, kallsyms->stext_address) };
      for (guint i = 0; i < kallsyms->n_lines; i++)
        {
          const CapsymKernelSymbol symbol = capsym_kallsyms_get_function (kallsyms, i);
          if (symbol.module == NULL && symbol.start <= self->image.end)
            self->image.end = MAX (self->image.end, symbol.end);
        }
      g_atomic_int_set (&self->has_image, TRUE);
    }
  capsym_origin_write (&origin, self->writer, self->last_look);
}

void
capsym_kernel_watch_note_bpf (CapsymKernelWatch *self, gint64 time, guint64 start, guint64 end,
                              gboolean is_gone)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  const CapsymBpfCode code = { start, end, time };

  if (is_gone)
    g_hash_table_remove (self->bpf_code, &code);
  else
    g_hash_table_add (self->bpf_code, g_memdup2 (&code, sizeof code));
}

void
capsym_kernel_watch_note_gap (CapsymKernelWatch *self, gint64 from)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  if (self->gap_start == 0)
    self->gap_start = from;
}

/* Ends the programs whose unload may have been lost. @loaded is sorted, and was listed at @time. */
static void
end_lost_bpf_programs (CapsymKernelWatch *self, const GArray *loaded, gint64 gap_start, gint64 time)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  const CapsymBpfCode *noted;
  GHashTableIter iter;

  g_hash_table_iter_init (&iter, self->bpf_code);
  while (g_hash_table_iter_next (&iter, (gpointer *)&noted, NULL))
    {
      const CapsymBpfCode *code = capsym_array_find_floor (loaded, noted->start);

      if (noted->load_time >= time
          || (code != NULL && code->start == noted->start
              && code->load_time <= MAX (gap_start, noted->load_time)))
        continue;
      capsym_kernel_write_symbol_note (
          self->writer, MAX (gap_start, noted->load_time + 1),
          &(CapsymKernelSymbol){ noted->start, noted->end, NULL, CAPSYM_BPF_MODULE }, TRUE);
      g_hash_table_iter_remove (&iter);
    }
}

/* The kernel reports only the BPF programs that are loaded during the recording. Those that were
 * there before, or came during a gap, get their notes here. @gap_start is 0 at first. */
static void
describe_bpf_programs (CapsymKernelWatch *self, const CapsymKallsyms *kallsyms, gint64 gap_start)
{
  const gint64 now = capsym_now ();
  g_autoptr (GArray) loaded = capsym_bpf_list_code ();

  g_array_sort (loaded, capsym_compare_keys);
  if (gap_start != 0)
    end_lost_bpf_programs (self, loaded, gap_start, now);
  for (guint i = 0; kallsyms != NULL && i < loaded->len; i++)
    {
      const CapsymBpfCode *code = &g_array_index (loaded, CapsymBpfCode, i);
      const CapsymKernelSymbol symbol = capsym_kallsyms_find_function (kallsyms, code->start);
      const gint64 time = gap_start != 0 ? code->load_time : self->last_look;

      if (symbol.name == NULL || symbol.start != code->start
          || (gap_start != 0 && time < gap_start))
        continue;
      capsym_kernel_write_symbol_note (
          self->writer, time,
          &(CapsymKernelSymbol){ code->start, code->end, symbol.name, symbol.module }, FALSE);
      capsym_kernel_watch_add_known (self, code->start, code->end - code->start);
      capsym_kernel_watch_note_bpf (self, time, code->start, code->end, FALSE);
    }
}

static gint64
take_gap_start (CapsymKernelWatch *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  const gint64 gap_start = self->gap_start;

  self->gap_start = 0;
  return gap_start;
}

static gboolean
have_same_symbols (const CapsymKallsyms *left, const CapsymKallsyms *right)
{
  if (left == NULL || right == NULL || left->n_lines != right->n_lines)
    return FALSE;

  for (guint i = 0; i < left->n_lines; i++)
    {
      const CapsymKernelSymbol a = capsym_kallsyms_get_function (left, i);
      const CapsymKernelSymbol b = capsym_kallsyms_get_function (right, i);
      if (a.start != b.start || g_strcmp0 (a.name, b.name) != 0)
        return FALSE;
    }
  return TRUE;
}

static void
look (CapsymKernelWatch *self)
{
  const gboolean is_first = self->states->len == 0;
  const gint64 now = capsym_now ();
  const gboolean has_changed = capsym_module_watch_look (&self->modules, self->root, self->writer);
  const gint64 gap_start = is_first ? 0 : take_gap_start (self);

  if (is_first || has_unknown_address (self) || has_changed || gap_start != 0)
    {
      g_autofree char *path = g_build_filename (self->root, "proc/kallsyms", NULL);
      CapsymKernelState state = { .kallsyms = capsym_kallsyms_new_from_path (path, NULL),
                                  .from = is_first ? G_MININT64 : self->last_look };

      /* One module can replace another while kallsyms is read, so only those count that were loaded
       * both before and after. */
      state.modules
          = capsym_running_kernel_list_lasting_modules (self->root, self->modules.modules);
      if (is_first || gap_start != 0)
        describe_bpf_programs (self, state.kallsyms, gap_start);
      if (is_first)
        describe_kernel (self, state.kallsyms);

      g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

      /* Samples in code that kallsyms never lists cause reading after reading; an unchanged one is
       * not kept. */
      if (!has_changed && have_same_symbols (get_latest (self)->kallsyms, state.kallsyms))
        capsym_kernel_state_clear (&state);
      else
        g_array_append_val (self->states, state);
      g_cond_broadcast (&self->wake);
    }
  self->last_look = now;
}

/* Returns whether the interval passed without a request to stop. */
static gboolean
rest (CapsymKernelWatch *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  const gint64 deadline_us = g_get_monotonic_time () + self->interval_ns / 1000;

  while (!self->is_stopping && g_cond_wait_until (&self->wake, &self->mutex, deadline_us))
    continue;
  return !self->is_stopping;
}

static gpointer
run (gpointer self)
{
  do
    look (self);
  while (rest (self));
  look (self);
  return NULL;
}

CapsymKernelWatch *
capsym_kernel_watch_new (CapsymWriter *writer, const char *root, gint64 interval_ns)
{
  CapsymKernelWatch *self = g_new0 (CapsymKernelWatch, 1);

  self->writer = writer;
  self->root = g_strdup (root);
  self->interval_ns = interval_ns;
  self->last_look = capsym_writer_get_begin_time (writer);
  self->states = g_array_new (FALSE, FALSE, sizeof (CapsymKernelState));
  g_array_set_clear_func (self->states, (GDestroyNotify)capsym_kernel_state_clear);
  self->known = capsym_timed_range_map_new ();
  self->misses = g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, NULL);
  self->bpf_code = g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, NULL);
  self->unchecked = g_array_new (FALSE, FALSE, sizeof (guint64));
  g_mutex_init (&self->mutex);
  g_cond_init (&self->wake);
  self->thread = g_thread_new ("capsym-kernel", run, self);
  return self;
}

const GArray *
capsym_kernel_watch_finish (CapsymKernelWatch *self)
{
  if (self->thread != NULL)
    {
      g_mutex_lock (&self->mutex);
      self->is_stopping = TRUE;
      g_cond_broadcast (&self->wake);
      g_mutex_unlock (&self->mutex);
      g_thread_join (g_steal_pointer (&self->thread));
    }
  return self->states;
}

GArray *
capsym_kernel_watch_dup_states (CapsymKernelWatch *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  while (self->states->len == 0)
    g_cond_wait (&self->wake, &self->mutex);

  GArray *states = g_array_copy (self->states);
  g_array_set_clear_func (states, (GDestroyNotify)capsym_kernel_state_clear);
  for (guint i = 0; i < states->len; i++)
    {
      const CapsymKernelState *state = &g_array_index (states, CapsymKernelState, i);

      if (state->kallsyms != NULL)
        capsym_kallsyms_ref (state->kallsyms);
      if (state->modules != NULL)
        g_array_ref (state->modules);
    }
  return states;
}

void
capsym_kernel_watch_free (CapsymKernelWatch *self)
{
  capsym_kernel_watch_finish (self);
  g_free (self->root);
  capsym_module_watch_clear (&self->modules);
  g_array_unref (self->states);
  capsym_timed_range_map_free (self->known);
  g_hash_table_unref (self->misses);
  g_hash_table_unref (self->bpf_code);
  g_array_unref (self->unchecked);
  g_mutex_clear (&self->mutex);
  g_cond_clear (&self->wake);
  g_free (self);
}

void
capsym_kernel_watch_notice (CapsymKernelWatch *self, guint64 address)
{
  if (g_atomic_int_get (&self->has_image) && capsym_range_contains (self->image, address))
    return;

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  const guint64 piece = address / MISS_SIZE;
  if (!g_hash_table_contains (self->misses, &piece))
    {
      g_hash_table_add (self->misses, g_memdup2 (&piece, sizeof piece));
      g_array_append_val (self->unchecked, address);
    }
}

void
capsym_kernel_watch_add_known (CapsymKernelWatch *self, guint64 start, guint64 size)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  capsym_timed_range_map_add (self->known, start, capsym_address_add (start, size), 0, self);
  capsym_timed_range_map_build_index (self->known);
}
