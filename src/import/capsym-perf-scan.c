#include "import/capsym-perf-scan-private.h"

#include "process/capsym-map-kind-private.h"

/* A file's time and a record's are only roughly comparable. */
#define WRITE_SLACK_NS (10 * CAPSYM_NS_PER_MS)

void
capsym_perf_scan_clear (CapsymPerfScan *self)
{
  g_clear_pointer (&self->queue, capsym_perf_queue_free);
  g_clear_pointer (&self->chosen_events, g_ptr_array_unref);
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
scan_record (guint32 type, CapsymCursor bytes, gpointer data)
{
  CapsymPerfScan *self = data;
  CapsymPerfRecord record;

  if (type >= CAPSYM_PERF_HEADER_ATTR)
    {
      capsym_perf_header_add_record (self->header, type, bytes);
      return;
    }

  CapsymPerfFileEvent *event = capsym_perf_header_parse (self->header, type, bytes, &record);
  if (event == NULL)
    return;

  if (record.time > 0 && type != PERF_RECORD_LOST_SAMPLES)
    {
      self->begin_time = MIN (self->begin_time, record.time);
      self->end_time = MAX (self->end_time, record.time);
    }
  if (type == PERF_RECORD_SAMPLE)
    event->n_samples++;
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

/* `cycles` also stands for `cycles:pp` and `cpu_core/cycles/`. */
static gboolean
is_kind_of (const char *name, const char *wanted)
{
  g_auto (GStrv) parts = g_strsplit_set (name, ":/,", 0);
  return g_strv_contains ((const char *const *)parts, wanted)
         || (g_str_has_prefix (name, wanted) && name[strlen (wanted)] == ':');
}

static void
choose_named_events (CapsymPerfScan *self, const char *wanted)
{
  const GPtrArray *events = self->header->events;

  for (guint is_loose = 0; is_loose <= 1 && self->chosen_events->len == 0; is_loose++)
    for (guint i = 0; i < events->len; i++)
      {
        CapsymPerfFileEvent *event = events->pdata[i];
        if (is_loose ? is_kind_of (event->name, wanted) : g_str_equal (event->name, wanted))
          g_ptr_array_add (self->chosen_events, event);
      }
}

static gboolean
choose_events (CapsymPerfScan *self, const CapsymImportRequest *import, GError **error)
{
  const GPtrArray *events = self->header->events;
  g_autoptr (GString) sampled = g_string_new (NULL);
  CapsymPerfFileEvent *most = events->pdata[0];
  guint n_sampled = 0;

  for (guint i = 0; i < events->len; i++)
    {
      CapsymPerfFileEvent *event = events->pdata[i];
      most = event->n_samples > most->n_samples ? event : most;
      if (event->n_samples > 0)
        g_string_append_printf (sampled, "%s%s (%lu)", n_sampled++ > 0 ? ", " : "", event->name,
                                (gulong)event->n_samples);
    }

  if (import->event != NULL)
    choose_named_events (self, import->event);
  else
    g_ptr_array_add (self->chosen_events, most);
  if (self->chosen_events->len == 0)
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
                   _ ("it has no event “%s”; its samples are of %s"), import->event,
                   n_sampled > 0 ? sampled->str : _ ("none"));
      return FALSE;
    }
  if (import->event == NULL && n_sampled > 1)
    capsym_progress_warn (import->progress,
                          _ ("Taking %s, the most sampled of %s; --event chooses another"),
                          most->name, sampled->str);
  return TRUE;
}

static void
describe_event (CapsymOrigin *origin, const CapsymPerfFileEvent *event)
{
  origin->event = g_strdup (event->name);
  origin->frequency = event->is_frequency ? event->rate : 0;
  origin->period = event->is_frequency ? 0 : event->rate;
  origin->clock = event->uses_monotonic_clock ? NULL : g_strdup ("perf");
}

static void
warn_about_damage (const CapsymImportRequest *import, const CapsymPerfHeader *header,
                   guint64 n_damaged_bytes)
{
  g_autofree char *shown = g_filename_display_name (import->file->path);

  const gulong n_left_out = capsym_address_add (n_damaged_bytes, header->n_missing_bytes);

  if (header->is_unfinished)
    capsym_progress_warn (
        import->progress,
        g_dngettext (
            GETTEXT_PACKAGE,
            "perf never finished “%s”, so it has no build ids; %lu byte at its end is left out",
            "perf never finished “%s”, so it has no build ids; %lu bytes at its end are left out",
            n_damaged_bytes),
        shown, (gulong)n_damaged_bytes);
  else if (n_damaged_bytes > 0 || header->n_missing_bytes > 0)
    capsym_progress_warn (
        import->progress,
        g_dngettext (
            GETTEXT_PACKAGE, "“%s” is cut short or damaged: %lu byte of its records is left out",
            "“%s” is cut short or damaged: %lu bytes of its records are left out", n_left_out),
        shown, n_left_out);
}

gboolean
capsym_perf_scan_run (CapsymPerfScan *self, const CapsymImportRequest *import, GError **error)
{
  guint64 n_damaged_bytes;

  *self
      = (CapsymPerfScan){ .header = capsym_perf_header_read (import->file, error),
                          .begin_time = G_MAXINT64,
                          .chosen_events = g_ptr_array_new (),
                          .inodes = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free),
                          .queue = capsym_perf_queue_new () };
  const CapsymPerfHeader *header = self->header;
  if (header == NULL
      || !capsym_perf_stream_foreach (import->file, header->data_begin, header->data_end,
                                      header->swap, scan_record, self, &n_damaged_bytes,
                                      import->progress->cancellable, error))
    return FALSE;
  if (header->events->len == 0)
    {
      g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                           _ ("it ends before it describes any event"));
      return FALSE;
    }
  if (!choose_events (self, import, error))
    return FALSE;

  /* Start a nanosecond early, so that synthesized records come before all others. */
  self->begin_time = MAX (MIN (self->begin_time, self->end_time) - 1, 0);
  self->n_lost = MAX (self->n_lost, self->n_summed_lost);
  describe_event (&self->origin, self->chosen_events->pdata[0]);
  capsym_perf_origin_complete (&self->origin, self->kernel_text, header, import->file,
                               self->end_time);
  warn_about_damage (import, header, n_damaged_bytes);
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
