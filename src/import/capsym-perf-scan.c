/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "import/capsym-perf-scan-private.h"

#include "import/capsym-imported-events-private.h"
#include "import/capsym-perf-counters-private.h"
#include "process/capsym-map-kind-private.h"

/* A file's time and a record's are only roughly comparable. */
#define WRITE_SLACK_NS (10 * CAPSYM_NS_PER_MS)

void
capsym_perf_scan_clear (CapsymPerfScan *self)
{
  g_clear_pointer (&self->queue, capsym_perf_queue_free);
  g_clear_pointer (&self->events, g_array_unref);
  g_clear_pointer (&self->off_cpu, capsym_perf_off_cpu_free);
  g_clear_pointer (&self->parts, g_array_unref);
  g_clear_pointer (&self->inodes, g_hash_table_unref);
  g_clear_pointer (&self->header, capsym_perf_header_free);
  capsym_origin_clear (&self->origin);
}

static void
scan_map (CapsymPerfScan *self, const CapsymPerfRecord *record)
{
  const CapsymMap *map = &record->mmap.map;
  guint64 *inode = g_hash_table_lookup (self->inodes, map->path);

  if ((record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL)
    capsym_perf_origin_note_kernel (&self->origin, &self->kernel_text, map);
  else if (inode == NULL)
    g_hash_table_insert (self->inodes, g_strdup (map->path),
                         g_memdup2 (&map->inode, sizeof map->inode));
  else if (*inode != map->inode)
    *inode = 0;
}

static void
scan_sample (CapsymPerfScan *self, CapsymPerfFileEvent *event, const CapsymPerfRecord *record)
{
  const CapsymPerfSample *sample = &record->sample;

  if (self->kernel_inputs != NULL
      && (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL)
    capsym_kernel_inputs_read_ahead (g_steal_pointer (&self->kernel_inputs));
  event->min_period
      = event->n_samples > 0 ? MIN (event->min_period, sample->period) : sample->period;
  event->max_period = MAX (event->max_period, sample->period);
  event->n_odd_periods += sample->period != event->layout.period;
  event->n_samples++;
  self->n_samples++;
  if (sample->counters.left > 0)
    capsym_perf_counters_mark_events (self->header, *sample);
}

/* FALSE if the sample cannot be read. */
static gboolean
scan_off_cpu_sample (CapsymPerfScan *self, const CapsymPerfFileEvent *event,
                     CapsymPerfRecord *record, CapsymCursor bytes)
{
  if (!capsym_perf_off_cpu_unpack (self->off_cpu, record))
    return FALSE;
  if (capsym_perf_record_is_summed (record, event))
    capsym_perf_queue_push (self->queue, capsym_perf_off_cpu_choose_time (self->off_cpu, record),
                            bytes.at, bytes.left, &event->layout);
  else if (record->time > 0)
    self->begin_time
        = MIN (self->begin_time,
               record->time - (gint64)MIN (record->sample.period, (guint64)record->time));
  return TRUE;
}

static void
scan_record (CapsymPerfScan *self, CapsymPerfPart *part, guint32 type, CapsymCursor bytes)
{
  CapsymPerfRecord record;

  if (type == CAPSYM_PERF_FINISHED_ROUND)
    capsym_perf_rounds_finish_one (&part->rounds);
  if (type >= CAPSYM_PERF_HEADER_ATTR)
    {
      capsym_perf_header_add_record (self->header, type, bytes);
      return;
    }

  CapsymPerfFileEvent *event
      = capsym_perf_header_parse (self->header, type, bytes.at, bytes.left, &record);
  if (event == NULL
      || (type == PERF_RECORD_SAMPLE && capsym_perf_file_event_is_off_cpu (event)
          && !scan_off_cpu_sample (self, event, &record, bytes)))
    return;

  capsym_perf_off_cpu_notice (self->off_cpu, &record);
  self->has_data_addresses |= type == PERF_RECORD_SAMPLE && record.sample.data_address != 0;
  self->has_switches |= capsym_perf_record_is_switch (&record);
  if (record.time > 0 && type != PERF_RECORD_LOST_SAMPLES)
    {
      self->begin_time = MIN (self->begin_time, record.time);
      self->end_time = MAX (self->end_time, record.time);
    }
  if (record.time > 0 && capsym_perf_record_is_for_second_pass (&record, event))
    {
      part->rounds.latest_time = MAX (part->rounds.latest_time, record.time);
      part->max_delay_ns = MAX (part->max_delay_ns, part->rounds.latest_time - record.time);
      part->has_late_records |= record.time < part->rounds.complete_time;
    }

  if (type == PERF_RECORD_SAMPLE)
    scan_sample (self, event, &record);
  else if (type == PERF_RECORD_THROTTLE)
    self->n_throttles++;
  else if (type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2)
    scan_map (self, &record);

  /* With PERF_FORMAT_LOST, perf ends the file with a total that repeats the earlier LOST
   * records. */
  else if (type == PERF_RECORD_LOST_SAMPLES && (event->layout.read_format & CAPSYM_FORMAT_LOST))
    self->n_summed_lost += record.n_lost;
  else if (type == PERF_RECORD_LOST || type == PERF_RECORD_LOST_SAMPLES)
    self->n_lost += record.n_lost;

  if (capsym_perf_record_is_synthesized (&record, event))
    capsym_perf_queue_push (self->queue, 0, bytes.at, bytes.left, &event->layout);
}

static gboolean
scan_part (CapsymPerfScan *self, CapsymPerfPart *part, GCancellable *cancellable,
           guint64 *n_damaged_bytes, GError **error)
{
  g_autoptr (CapsymPerfStream) stream = capsym_perf_stream_new (part->file, part->begin, part->end,
                                                                self->header->swap, cancellable);
  CapsymCursor bytes;
  guint32 type;

  while (capsym_perf_stream_next (stream, &type, &bytes))
    scan_record (self, part, type, bytes);
  *n_damaged_bytes = capsym_perf_stream_get_n_unread_bytes (stream);
  return capsym_perf_stream_finish (stream, error);
}

static void
warn_about_damage (CapsymProgress *progress, const CapsymFile *file, gboolean is_unfinished,
                   gulong n_left_out)
{
  g_autofree char *shown = g_filename_display_name (file->path);

  if (is_unfinished)
    capsym_progress_warn (progress,
                          g_dngettext (GETTEXT_PACKAGE,
                                       "perf never finished writing “%s”, so the file has no build "
                                       "IDs; %lu byte at its end is left out",
                                       "perf never finished writing “%s”, so the file has no build "
                                       "IDs; %lu bytes at its end are left out",
                                       n_left_out),
                          shown, n_left_out);
  else if (n_left_out > 0)
    capsym_progress_warn (
        progress,
        g_dngettext (
            GETTEXT_PACKAGE, "“%s” is cut short or damaged: %lu byte of its records is left out",
            "“%s” is cut short or damaged: %lu bytes of its records are left out", n_left_out),
        shown, n_left_out);
}

/* Returns why the file cannot be imported, or NULL. */
static const char *
find_what_is_missing (const CapsymPerfScan *self)
{
  if (self->header->events->len == 0)
    return _ ("it ends before it describes any event");
  if (self->header->is_in_folder && self->parts->len == 1 && self->n_samples == 0)
    return _ ("it is only the header of a recording made with --threads; import the folder that "
              "also has “data.0”");
  return NULL;
}

static gboolean
scan_parts (CapsymPerfScan *self, CapsymProgress *progress, GError **error)
{
  for (guint i = 0; i < self->parts->len; i++)
    {
      CapsymPerfPart *part = &g_array_index (self->parts, CapsymPerfPart, i);
      guint64 n_damaged_bytes;

      if (!scan_part (self, part, progress->cancellable, &n_damaged_bytes, error))
        return FALSE;

      const char *why = find_what_is_missing (self);
      if (why != NULL)
        {
          g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA, why);
          return FALSE;
        }

      /* The header describes only the first part. */
      warn_about_damage (
          progress, part->file, i == 0 && self->header->is_unfinished,
          capsym_address_add (n_damaged_bytes, i == 0 ? self->header->n_missing_bytes : 0));
    }
  return TRUE;
}

gboolean
capsym_perf_scan_run (CapsymPerfScan *self, const CapsymImportRequest *import, GError **error)
{
  *self
      = (CapsymPerfScan){ .header = capsym_perf_header_read (import->file, error),
                          .begin_time = G_MAXINT64,
                          .inodes = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free),
                          .off_cpu = capsym_perf_off_cpu_new (),
                          .queue = capsym_perf_queue_new () };
  if (self->header == NULL)
    return FALSE;

  if (self->header->hostname == NULL || g_str_equal (self->header->hostname, g_get_host_name ()))
    self->kernel_inputs = import->kernel_inputs;
  self->parts = capsym_perf_parts_open (import->file, self->header, import->progress, error);
  if (self->parts == NULL || !scan_parts (self, import->progress, error))
    return FALSE;

  self->events = capsym_imported_events_choose (self->header, import->event, self->has_switches,
                                                &self->origin, import->progress, error);
  if (self->events == NULL)
    return FALSE;

  /* Start a nanosecond early, so that synthesized records come before all others. */
  self->begin_time = MAX (MIN (self->begin_time, self->end_time) - 1, 0);
  self->n_lost = MAX (self->n_lost, self->n_summed_lost);
  capsym_perf_origin_complete (&self->origin, self->kernel_text, self->header, import->file,
                               self->end_time);
  return TRUE;
}

/* perf reads the build ids as it ends, from whatever file is at each path by then. */
static gboolean
was_replaced (const CapsymPerfScan *self, const CapsymMap *map)
{
  const guint64 *inode = g_hash_table_lookup (self->inodes, map->path);
  struct stat status;

  if (inode != NULL && *inode != map->inode)
    return TRUE;
  if (self->origin.boot_id == NULL || capsym_map_get_kind (map) != CAPSYM_MAP_FILE
      || stat (map->path, &status) != 0)
    return FALSE;

  /* The file was replaced if it was written (mtime) or moved into place (ctime) between the map and
   * the end of the recording. A later change came after perf had read the build id. */

  const gboolean is_other_file = map->inode != 0 && map->inode != status.st_ino;
  const gint64 changed
      = capsym_time_between (self->origin.wall_offset_ns,
                             capsym_timespec_ns (is_other_file ? status.st_ctim : status.st_mtim));
  return changed > map->time && changed <= capsym_time_add (self->end_time, WRITE_SLACK_NS);
}

const char *
capsym_perf_scan_get_build_id (const CapsymPerfScan *self, const CapsymMap *map)
{
  const char *build_id = g_hash_table_lookup (self->header->build_ids, map->path);
  return build_id != NULL && *build_id != '\0' && !was_replaced (self, map) ? build_id : NULL;
}
