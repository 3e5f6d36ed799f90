/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "import/capsym-perf-import-private.h"

#include "base/capsym-io-private.h"
#include "base/capsym-text-private.h"
#include "capture/capsym-note-private.h"
#include "capture/capsym-writer-private.h"
#include "import/capsym-import-unwind-files-private.h"
#include "import/capsym-imported-events-private.h"
#include "import/capsym-perf-counters-private.h"
#include "import/capsym-perf-sorter-private.h"
#include "import/capsym-perf-stitcher-private.h"
#include "import/capsym-perf-switches-private.h"
#include "perf/capsym-perf-decoder-private.h"
#include "resolve/kernel/capsym-kernel-notes-private.h"

/* Older perfs stretch the last module to the end of memory. */
#define MAX_MODULE_SIZE (256 * CAPSYM_MIB)

/* Sorted records pass through the counters, then the stitcher, then the decoder. */
typedef struct
{
  const CapsymPerfScan *scan;
  CapsymWriter *writer;
  CapsymPerfCounters *counters;
  CapsymPerfStitcher *stitcher;
  CapsymPerfDecoder *decoder;
  CapsymThreadStates *thread_states; /* NULL without switch records */
  gint64 last_switch_time;
} Conversion;

/* Spells a kernel module's name as kallsyms does: `/lib/modules/…/snd-hda.ko.xz` and `[snd_hda]`
 * are both `snd_hda`. */
static char *
dup_module_name (const char *path)
{
  const char *name = capsym_path_get_name (path), *extension = strstr (name, ".ko");

  if (*path == '[' && g_str_has_suffix (path, "]") && strstr (path, "kernel.kallsyms") == NULL)
    return g_strndup (path + 1, strlen (path) - 2);
  return extension != NULL ? g_strdelimit (g_strndup (name, extension - name), "-", '_') : NULL;
}

static void
add_kernel_map (const Conversion *self, const CapsymMap *map, gboolean is_guest)
{
  g_autofree char *name = dup_module_name (map->path);
  const char *listed_id = is_guest ? NULL : capsym_perf_scan_get_build_id (self->scan, map);

  if (name != NULL && map->start != 0)
    capsym_kernel_write_map_note (self->writer, map->time, map->start,
                                  map->start + MIN (map->end - map->start, MAX_MODULE_SIZE), name,
                                  map->build_id != NULL ? map->build_id : listed_id,
                                  is_guest ? &map->pid : NULL);
}

static const CapsymImportedEvent *
get_event (const Conversion *self, const CapsymPerfSample *sample)
{
  return &g_array_index (self->scan->events, CapsymImportedEvent, sample->event_id);
}

/* A sample means that its event happened at least once, even where the file gives a period of 0. */
static guint64
get_weight (const Conversion *self, const CapsymPerfSample *sample)
{
  return get_event (self, sample)->has_weights ? MAX (sample->period, 1) : 1;
}

static void
decode_record (const CapsymPerfRecord *queued, gpointer data)
{
  Conversion *self = data;
  const guint mode = queued->misc & PERF_RECORD_MISC_CPUMODE_MASK;
  CapsymPerfRecord record = *queued;

  record.time = MAX (record.time, self->scan->begin_time);
  if (record.type == PERF_RECORD_SAMPLE)
    {
      record.sample.period = get_weight (self, &record.sample);

      /* A sample that waited for its deferred call chain would give its stack to a later wait. */
      if (record.sample.role == CAPSYM_ROLE_SWITCH && record.time < self->last_switch_time)
        record.sample.role = CAPSYM_ROLE_NONE;
    }
  else if (capsym_perf_record_is_switch (&record))
    self->last_switch_time = record.time;
  else if (record.type == PERF_RECORD_LOST)
    {
      /* The first pass has counted it, so the decoder must not. */
      if (self->thread_states != NULL)
        capsym_thread_states_add (self->thread_states, &record, NULL);
      return;
    }
  else if (record.type == PERF_RECORD_MMAP || record.type == PERF_RECORD_MMAP2)
    {
      CapsymMap *map = &record.mmap.map;
      map->time = record.time;
      if (mode == PERF_RECORD_MISC_KERNEL || mode == PERF_RECORD_MISC_GUEST_KERNEL)
        {
          add_kernel_map (self, map, mode == PERF_RECORD_MISC_GUEST_KERNEL);
          return;
        }
      if (map->build_id == NULL)
        map->build_id = capsym_perf_scan_get_build_id (self->scan, map);
    }

  /* A synthesized fork only lists a process that was already running. */
  if (record.type != PERF_RECORD_FORK || queued->time != 0)
    capsym_perf_decoder_add (self->decoder, &record);
}

static void
stitch_record (const CapsymPerfRecord *record, gpointer data)
{
  capsym_perf_stitcher_add (((Conversion *)data)->stitcher, record);
}

static void
convert_off_cpu_sample (Conversion *self, CapsymPerfRecord record)
{
  /* The queue has replaced the made-up time, but only the kernel writes direct samples. */
  const gboolean is_summed
      = (record.misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_KERNEL;

  if (!capsym_perf_off_cpu_unpack (self->scan->off_cpu, &record))
    return;
  if (is_summed)
    record.time = MIN (record.time, self->scan->end_time);
  else
    {
      record.sample.duration_ns = MIN (record.sample.period, (guint64)record.time);
      record.time -= (gint64)record.sample.duration_ns;
    }
  decode_record (&record, self);
}

static void
convert_record (const CapsymPerfRecord *record, gpointer data)
{
  Conversion *self = data;

  if (record->type == PERF_RECORD_SAMPLE && get_event (self, &record->sample)->is_off_cpu)
    convert_off_cpu_sample (self, *record);
  else
    capsym_perf_counters_add (self->counters, record);
}

static void
warn_about_unstitched (CapsymProgress *progress, gulong count)
{
  if (count > 0)
    capsym_progress_warn (
        progress,
        g_dngettext (GETTEXT_PACKAGE,
                     "%lu sample lacks its user-space callers: its deferred call chain never "
                     "arrived, as when a thread exits or calls exec",
                     "%lu samples lack their user-space callers: their deferred call chains never "
                     "arrived, as when a thread exits or calls exec",
                     count),
        count);
}

static gboolean
convert (const CapsymImportRequest *import, const CapsymPerfScan *scan, CapsymWriter *writer,
         GError **error)
{
  capsym_origin_write (&scan->origin, writer, scan->begin_time);
  capsym_imported_events_write (scan->events, writer);
  capsym_writer_extend_to (writer, scan->end_time);
  g_autoptr (CapsymImportUnwindFiles) unwind_files
      = capsym_import_unwind_files_new (writer, import->options, error);
  if (unwind_files == NULL)
    return FALSE;

  const CapsymUnwindFiles files = capsym_import_unwind_files_get (unwind_files);
  g_autoptr (CapsymUnwinder) unwinder = capsym_unwinder_new (scan->origin.architecture, &files);
  g_autoptr (CapsymLiveProcesses) maps = capsym_live_processes_new ();
  CapsymThreadStates *thread_states = capsym_perf_switches_start (scan, writer, import->progress);
  g_autoptr (CapsymPerfDecoder) decoder = capsym_perf_decoder_new (
      &(CapsymPerfDecoderOptions){ .writer = writer,
                                   .maps = maps,
                                   .unwinder = unwinder,
                                   .joins = import->joins,
                                   .thread_states = thread_states,
                                   .keeps_data = scan->has_data_addresses });
  Conversion self = { scan, writer, .decoder = decoder, .thread_states = thread_states };
  g_autoptr (CapsymPerfCounters) counters = self.counters
      = capsym_perf_counters_new (scan->header, stitch_record, &self);
  g_autoptr (CapsymPerfStitcher) stitcher = self.stitcher
      = capsym_perf_stitcher_new (decode_record, &self);

  const gboolean is_read
      = capsym_perf_foreach_sorted (scan, convert_record, &self, import->progress, error);

  if (is_read)
    warn_about_unstitched (import->progress, capsym_perf_stitcher_finish (stitcher));
  if (thread_states != NULL)
    capsym_thread_states_finish (thread_states, scan->end_time);
  if (!is_read)
    return FALSE;

  capsym_note_write_count (self.writer, CAPSYM_NOTE_LOST, scan->end_time, scan->n_lost);
  capsym_note_write_count (self.writer, CAPSYM_NOTE_THROTTLED, scan->end_time, scan->n_throttles);
  return TRUE;
}

/* The caller has checked the first part, which is the only one that it knows of. */
static gboolean
check_not_part (const CapsymPerfScan *scan, const char *output_path, GError **error)
{
  for (guint i = 1; i < scan->parts->len; i++)
    if (capsym_path_is_file (output_path,
                             &g_array_index (scan->parts, CapsymPerfPart, i).file->status))
      {
        g_autofree char *shown = g_filename_display_name (output_path);
        g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                     _ ("Cannot write “%s”: it is the file that is being imported"), shown);
        return FALSE;
      }
  return TRUE;
}

CapsymWriter *
capsym_perf_import (const CapsymImportRequest *import, int fd, const char *name, GError **error)
{
  g_autofree char *shown = g_filename_display_name (import->file->path);
  g_auto (CapsymPerfScan) scan = { 0 };

  if (!capsym_perf_scan_run (&scan, import, error))
    {
      g_prefix_error (error, _ ("Cannot read “%s”: "), shown);
      return NULL;
    }
  if (!check_not_part (&scan, name, error))
    return NULL;

  const CapsymFileHeader header = capsym_file_header_new (
      scan.begin_time, capsym_time_add (scan.begin_time, scan.origin.wall_offset_ns));
  g_autoptr (CapsymWriter) writer = capsym_writer_new_with_header (fd, name, &header, error);
  return writer != NULL && convert (import, &scan, writer, error) ? g_steal_pointer (&writer)
                                                                  : NULL;
}
