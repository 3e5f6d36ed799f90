/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "edit/capsym-kept-code-private.h"

#include "base/capsym-sort-private.h"
#include "capture/capsym-address-cache-private.h"
#include "capture/capsym-note-private.h"
#include "symbols/capsym-jitmap-private.h"

struct _CapsymKeptCode
{
  CapsymSymbolizer *symbolizer;
  CapsymKeptProcesses *processes;
  CapsymWriter *writer;
  CapsymFrameCopier *copier;
  CapsymAddressCache seen;
  GHashTable *unwritten_jitmap;
  GHashTable *paths; /* of the kept maps */
  GHashTable *kernel_names;
  GArray *kernel_addresses; /* guint64; sorted once finished */
};

static void
add_jitmap_entry (CapsymKeptCode *self, guint64 address)
{
  const CapsymScriptLine *entry = g_hash_table_lookup (self->unwritten_jitmap, &address);

  if (entry == NULL)
    return;
  capsym_frame_copier_set_jitmap_address (
      self->copier, address,
      entry->file != NULL
          ? capsym_writer_add_script_line (self->writer, entry)
          : capsym_writer_add_jitmap (self->writer, capsym_writer_get_begin_time (self->writer),
                                      entry->name));
  g_hash_table_remove (self->unwritten_jitmap, &address);
}

static void
add_map (CapsymKeptCode *self, const CapsymSample *sample, guint64 address, CapsymSpan *span)
{
  const CapsymProcess *process
      = capsym_process_table_find (self->symbolizer->processes, sample->pid, sample->time);
  const CapsymMap *map = capsym_process_find_map (process, address, sample->time, span);

  if (map == NULL)
    return;
  capsym_kept_processes_add_map (self->processes, process, map, sample->time);
  g_hash_table_add (self->paths, (gpointer)map->path);

  /* A map that was listed late is written for its earliest use, which may be yet to come. */
  if (sample->time < map->time)
    span->from = sample->time;
  else
    span->from = MAX (span->from, map->time);
}

static void
add_kernel_address (CapsymKeptCode *self, const CapsymSample *sample, CapsymAddress address,
                    CapsymSpan *span)
{
  CapsymSymbolized found;

  capsym_symbolizer_lookup (self->symbolizer, sample->pid, sample->time, address, &found);
  capsym_span_narrow_times (span, found.span.from, found.span.until);
  g_hash_table_add (self->kernel_names, (gpointer)found.function->name);
  g_array_append_vals (self->kernel_addresses, &(guint64){ capsym_address_get_target (address) },
                       1);
}

static guint
add_address (CapsymAddressCache *seen, const CapsymSample *sample, CapsymAddress address,
             guint depth, guint32 *value)
{
  CapsymKeptCode *self = seen->user_data;
  CapsymSpan span = CAPSYM_SPAN_ALL;

  if (capsym_address_is_jitmap (address.address))
    add_jitmap_entry (self, address.address);
  else if (capsym_context_is_kernel (address.context))
    add_kernel_address (self, sample, address, &span);
  else if (address.context == CAPSYM_CONTEXT_USER || address.context == CAPSYM_CONTEXT_DATA)
    add_map (self, sample, capsym_address_get_target (address), &span);
  return capsym_address_cache_add_span (seen, span.from, span.until, NULL);
}

CapsymKeptCode *
capsym_kept_code_new (CapsymSymbolizer *symbolizer, CapsymKeptProcesses *processes,
                      CapsymWriter *writer, CapsymFrameCopier *copier)
{
  CapsymKeptCode *self = g_new (CapsymKeptCode, 1);

  *self = (CapsymKeptCode){ symbolizer,
                            processes,
                            writer,
                            copier,
                            .unwritten_jitmap = capsym_jitmap_read (symbolizer->capture),
                            .paths = g_hash_table_new (g_str_hash, g_str_equal),
                            .kernel_names = g_hash_table_new (g_str_hash, g_str_equal),
                            .kernel_addresses = g_array_new (FALSE, FALSE, sizeof (guint64)) };
  capsym_address_cache_init (&self->seen, capsym_symbolizer_get_kernel_range (symbolizer),
                             add_address, self);
  return self;
}

void
capsym_kept_code_free (CapsymKeptCode *self)
{
  capsym_address_cache_clear (&self->seen);
  g_hash_table_unref (self->unwritten_jitmap);
  g_hash_table_unref (self->paths);
  g_hash_table_unref (self->kernel_names);
  g_array_unref (self->kernel_addresses);
  g_free (self);
}

void
capsym_kept_code_add_sample (CapsymKeptCode *self, const CapsymSample *sample)
{
  capsym_address_cache_count (&self->seen, sample, 1);
}

void
capsym_kept_code_finish (CapsymKeptCode *self)
{
  g_array_sort (self->kernel_addresses, capsym_compare_keys);
}

gboolean
capsym_kept_code_needs (CapsymKeptCode *self, const CapsymFrame *frame)
{
  if (capsym_note_is (frame, CAPSYM_NOTE_INTERPRETER))
    {
      g_autofree char *path = capsym_note_dup_string (frame, "path");
      return path != NULL && g_hash_table_contains (self->paths, path);
    }
  if (!capsym_note_is (frame, CAPSYM_NOTE_KERNEL_MAP)
      && !capsym_note_is (frame, CAPSYM_NOTE_KERNEL_SYMBOL))
    return FALSE;

  /* Another BPF program may have had the same addresses at another time. */
  g_autofree char *name = capsym_note_dup_string (frame, "name");
  if (name != NULL && capsym_note_is (frame, CAPSYM_NOTE_KERNEL_SYMBOL)
      && !g_hash_table_contains (self->kernel_names, name))
    return FALSE;

  const guint64 end = capsym_note_get_number (frame, "end");
  const guint64 *last = end > 0 ? capsym_array_find_floor (self->kernel_addresses, end - 1) : NULL;

  return last != NULL && *last >= capsym_note_get_number (frame, "start");
}
