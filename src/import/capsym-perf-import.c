#include "import/capsym-perf-import-private.h"

#include "base/capsym-text-private.h"
#include "capture/capsym-writer-private.h"
#include "import/capsym-import-unwind-files-private.h"
#include "import/capsym-perf-scan-private.h"
#include "perf/capsym-perf-decoder-private.h"
#include "resolve/kernel/capsym-kernel-notes-private.h"

/* A file with no FINISHED_ROUND records is sorted by time in pieces of this size. */
#define MAX_QUEUE_SIZE (256 * CAPSYM_MIB)

/* Older perfs stretch the last module to the end of memory. */
#define MAX_MODULE_SIZE (256 * CAPSYM_MIB)

typedef struct
{
  const CapsymImportRequest *import;
  const CapsymPerfScan *scan;
  CapsymWriter *writer;
  CapsymPerfDecoder *decoder;
  gint64 latest_time;
  gint64 previous_round_time;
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
                                  map->build_id != NULL ? map->build_id : listed_id, is_guest);
}

static void
convert_record (const CapsymPerfRecord *queued, gpointer data)
{
  const Conversion *self = data;
  const guint mode = queued->misc & PERF_RECORD_MISC_CPUMODE_MASK;
  CapsymPerfRecord record = *queued;

  record.time = MAX (record.time, self->scan->begin_time);
  if (record.type == PERF_RECORD_MMAP || record.type == PERF_RECORD_MMAP2)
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

  /* A synthesized fork only lists a process that was already running. Lost records were added up by
   * the first pass. */
  const gboolean is_synthesized_fork = record.type == PERF_RECORD_FORK && queued->time == 0;
  if (!is_synthesized_fork && record.type != PERF_RECORD_LOST
      && record.type != PERF_RECORD_LOST_SAMPLES)
    capsym_perf_decoder_add (self->decoder, &record);
}

/* In each round perf drains every ring buffer once. So no later record can be older than the end of
 * the previous round, and those up to then can be converted. */
static void
finish_round (Conversion *self)
{
  const CapsymPerfScan *scan = self->scan;

  capsym_perf_queue_flush (scan->queue, self->previous_round_time, convert_record, self);
  self->previous_round_time = self->latest_time;
  capsym_progress_report (self->import->progress, _ ("Converting records"),
                          MIN ((double)(self->latest_time - scan->begin_time)
                                   / ((double)(scan->end_time - scan->begin_time) + 1),
                               1));
}

static void
queue_record (guint32 type, CapsymCursor bytes, gpointer data)
{
  Conversion *self = data;
  const CapsymPerfScan *scan = self->scan;
  CapsymPerfRecord record;

  if (type == CAPSYM_PERF_FINISHED_ROUND
      || capsym_perf_queue_get_size (scan->queue) > MAX_QUEUE_SIZE)
    finish_round (self);

  const CapsymPerfFileEvent *event
      = type < CAPSYM_PERF_HEADER_ATTR
            ? capsym_perf_header_parse (scan->header, type, bytes, &record)
            : NULL;
  if (event == NULL || capsym_perf_record_is_synthesized (&record, event)
      || (type == PERF_RECORD_SAMPLE && !g_ptr_array_find (scan->chosen_events, event, NULL)))
    return;

  /* Without a time of its own, a record comes just after those before it. */
  const gint64 time = record.time > 0 ? record.time : capsym_time_add (self->latest_time, 1);
  self->latest_time = MAX (self->latest_time, time);
  capsym_perf_queue_push (scan->queue, time, bytes.at, bytes.left, &event->layout);
}

static gboolean
convert (const CapsymImportRequest *import, const CapsymPerfScan *scan, CapsymWriter *writer,
         GError **error)
{
  capsym_origin_write (&scan->origin, writer, scan->begin_time);
  capsym_writer_extend_to (writer, scan->end_time);
  g_autoptr (CapsymImportUnwindFiles) unwind_files
      = capsym_import_unwind_files_new (writer, import->options, error);
  if (unwind_files == NULL)
    return FALSE;

  const CapsymUnwindFiles files = capsym_import_unwind_files_get (unwind_files);
  g_autoptr (CapsymUnwinder) unwinder = capsym_unwinder_new (scan->origin.architecture, &files);
  g_autoptr (CapsymLiveProcesses) maps = capsym_live_processes_new ();
  g_autoptr (CapsymPerfDecoder) decoder = capsym_perf_decoder_new (
      &(CapsymPerfDecoderOptions){ .writer = writer, .maps = maps, .unwinder = unwinder });
  Conversion self = { import, scan, writer, decoder, .latest_time = scan->begin_time };
  const CapsymPerfHeader *header = scan->header;
  guint64 n_damaged_bytes;

  if (!capsym_perf_stream_foreach (import->file, header->data_begin, header->data_end, header->swap,
                                   queue_record, &self, &n_damaged_bytes,
                                   import->progress->cancellable, error))
    return FALSE;

  capsym_perf_queue_flush (scan->queue, G_MAXINT64, convert_record, &self);
  if (scan->n_lost > 0)
    capsym_perf_decoder_add (decoder, &(CapsymPerfRecord){ .type = PERF_RECORD_LOST,
                                                           .time = scan->end_time,
                                                           .n_lost = scan->n_lost });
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

  const CapsymFileHeader header = capsym_file_header_new (
      scan.begin_time, capsym_time_add (scan.begin_time, scan.origin.wall_offset_ns));
  g_autoptr (CapsymWriter) writer = capsym_writer_new_with_header (fd, name, &header, error);
  return writer != NULL && convert (import, &scan, writer, error) ? g_steal_pointer (&writer)
                                                                  : NULL;
}
