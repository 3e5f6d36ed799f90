/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "import/capsym-hwpmc-import-private.h"

#include "base/capsym-sort-private.h"
#include "base/capsym-text-private.h"
#include "capture/capsym-note-private.h"
#include "capture/capsym-origin-private.h"
#include "import/capsym-hwpmc-counters-private.h"
#include "import/capsym-hwpmc-maps-private.h"
#include "resolve/kernel/capsym-kernel-notes-private.h"

#define KERNEL_PID (-1)
#define MAX_KERNEL_FILE_SIZE (256 * CAPSYM_MIB)

/* A capture's times are of a clock that was running already. */
#define BEGIN_TIME CAPSYM_NS_PER_SECOND

typedef struct
{
  CapsymHwpmcLog *log;
  CapsymWriter *writer;
  CapsymHwpmcCounters *counters;
  CapsymHwpmcMaps *maps;
  GArray *kernel_starts; /* guint64; sorted after the first pass */
  GArray *addresses;
  guint64 n_drops;
} Conversion;

static void
scan_record (Conversion *self, CapsymHwpmcRecord record)
{
  capsym_hwpmc_counters_notice (self->counters, record);
  self->n_drops += record.type == CAPSYM_HWPMC_DROP;
  if (record.type == CAPSYM_HWPMC_MAP && (gint32)capsym_cursor_u64 (&record.body) == KERNEL_PID)
    g_array_append_vals (self->kernel_starts, &(guint64){ capsym_cursor_u64 (&record.body) }, 1);
}

/* The log has no sizes, so a kernel file ends where the next one starts. */
static void
add_kernel_file (const Conversion *self, gint64 time, guint64 start, const char *path)
{
  const GArray *starts = self->kernel_starts;
  const guint64 end = MIN (capsym_address_add (start, MAX_KERNEL_FILE_SIZE),
                           capsym_array_find_next_key (starts, start));
  const char *file_name = capsym_path_get_name (path);
  g_autofree char *name = g_strndup (
      file_name, strlen (file_name) - (g_str_has_suffix (file_name, ".ko") ? strlen (".ko") : 0));

  capsym_kernel_write_map_note (self->writer, time, start, end, name, NULL, NULL);
}

static void
add_map (const Conversion *self, CapsymHwpmcRecord *record)
{
  const gint32 pid = (gint32)capsym_cursor_u64 (&record->body);
  const guint64 start = capsym_cursor_u64 (&record->body);
  const guint64 end = record->type == CAPSYM_HWPMC_UNMAP ? capsym_cursor_u64 (&record->body) : 0;
  const char *path = record->type == CAPSYM_HWPMC_MAP ? capsym_cursor_string (&record->body) : NULL;

  if (record->body.overrun)
    return;
  if (pid == KERNEL_PID && path != NULL)
    add_kernel_file (self, record->time, start, path);
  else if (pid == KERNEL_PID)
    capsym_kernel_write_map_note (self->writer, record->time, start, end, NULL, NULL, NULL);
  else if (pid > 0 && path != NULL)
    capsym_hwpmc_maps_add (self->maps, record->time, pid, start, path);
  else if (pid > 0 && start < end)
    capsym_writer_add_map (
        self->writer,
        &(CapsymMap){
            .pid = pid, .time = record->time, .start = start, .end = end, .path = "//anon" });
}

static void
add_exec (const Conversion *self, CapsymHwpmcRecord *record)
{
  const gint32 pid = (gint32)capsym_cursor_u64 (&record->body);
  const guint64 address = capsym_cursor_u64 (&record->body);
  const guint64 bias = self->log->is_freebsd_14 ? capsym_cursor_u64 (&record->body) : 0;
  const char *path = capsym_cursor_string (&record->body);

  if (record->body.overrun || pid <= 0)
    return;
  capsym_note_write (capsym_note_new (), self->writer, CAPSYM_NOTE_EXEC, record->time, pid);
  capsym_writer_add_process (self->writer, record->time, pid, path);
  if (self->log->is_freebsd_14)
    capsym_hwpmc_maps_add_program (self->maps, record->time, pid, path, bias, address);
  else
    capsym_hwpmc_maps_add_program_by_entry (self->maps, record->time, pid, path, address);
}

/* A chain may start in the kernel and go on in user space. */
static void
add_sample (const Conversion *self, CapsymHwpmcRecord *record)
{
  CapsymCursor *body = &record->body;
  const gint32 pid = (gint32)capsym_cursor_u32 (body), tid = (gint32)capsym_cursor_u32 (body);
  CapsymNewSample sample = { record->time, .pid = MAX (pid, 0), .tid = MAX (tid, 0) };
  guint64 previous_marker = 0;

  capsym_hwpmc_counters_weigh (self->counters, capsym_cursor_u32 (body), &sample);
  sample.cpu = (gint32)(capsym_cursor_u32 (body) >> 16);
  g_array_set_size (self->addresses, 0);
  while (body->left >= sizeof (guint64))
    {
      const guint64 address = capsym_cursor_u64 (body);
      const guint64 marker = address > G_MAXINT64 ? CAPSYM_MARKER_KERNEL : CAPSYM_MARKER_USER;

      if (address == 0 || (marker == CAPSYM_MARKER_KERNEL && previous_marker == CAPSYM_MARKER_USER))
        break;
      if (marker != previous_marker)
        g_array_append_val (self->addresses, marker);
      g_array_append_val (self->addresses, address);
      previous_marker = marker;
    }
  sample.addresses = (const guint64 *)self->addresses->data;
  sample.n_addresses = self->addresses->len;
  if (!body->overrun)
    capsym_writer_write_sample (self->writer, &sample);
}

static void
add_task (const Conversion *self, CapsymHwpmcRecord *record)
{
  CapsymCursor *body = &record->body;
  const gint32 first = (gint32)capsym_cursor_u32 (body), second = (gint32)capsym_cursor_u32 (body);

  if (first <= 0)
    return;
  if (record->type == CAPSYM_HWPMC_PROCESS)
    capsym_writer_add_process (self->writer, record->time, first, capsym_cursor_string (body));
  else if (record->type == CAPSYM_HWPMC_EXIT)
    capsym_writer_add_exit (self->writer, record->time, first);
  else if (record->type == CAPSYM_HWPMC_FORK && second > 0)
    capsym_writer_add_fork (self->writer, record->time, first, second);
  else if (record->type == CAPSYM_HWPMC_THREAD && second > 0
           && capsym_cursor_take (body, 8) != NULL)
    capsym_note_write_thread (self->writer, record->time, second, first,
                              capsym_cursor_string (body));
}

static void
convert_record (const Conversion *self, CapsymHwpmcRecord *record)
{
  record->time += BEGIN_TIME;
  if (record->type == CAPSYM_HWPMC_CALL_CHAIN)
    add_sample (self, record);
  else if (record->type == CAPSYM_HWPMC_MAP || record->type == CAPSYM_HWPMC_UNMAP)
    add_map (self, record);
  else if (record->type == CAPSYM_HWPMC_EXEC)
    add_exec (self, record);
  else
    add_task (self, record);
}

static void
warn (const Conversion *self, CapsymProgress *progress)
{
  const guint64 n_left = self->log->file->size - self->log->offset;

  if (n_left > 0)
    capsym_progress_warn (progress,
                          _ ("The log is cut short or damaged, so its last %lu bytes are left out"),
                          (gulong)n_left);
  if (self->log->ticks_per_second == 0)
    capsym_progress_warn (progress, "%s",
                          _ ("The log does not give its clock rate, so the capture’s times show "
                             "only the order of the samples"));
  capsym_hwpmc_maps_warn (self->maps, progress);
}

static gboolean
convert (const CapsymImportRequest *import, CapsymHwpmcLog *log, CapsymWriter *writer,
         GError **error)
{
  GCancellable *cancellable = import->progress->cancellable;
  g_autoptr (CapsymHwpmcCounters) counters = capsym_hwpmc_counters_new ();
  g_autoptr (CapsymHwpmcMaps) maps = capsym_hwpmc_maps_new (writer, import->options->sysroot);
  g_autoptr (GArray) kernel_starts = g_array_new (FALSE, FALSE, sizeof (guint64));
  g_autoptr (GArray) addresses = g_array_new (FALSE, FALSE, sizeof (guint64));
  Conversion self = { log, writer, counters, maps, kernel_starts, addresses };
  CapsymHwpmcRecord record;

  while (!g_cancellable_is_cancelled (cancellable) && capsym_hwpmc_log_next (log, &record))
    scan_record (&self, record);
  g_array_sort (kernel_starts, capsym_compare_keys);
  capsym_origin_write (&(CapsymOrigin){ .recorder = (char *)CAPSYM_HWPMC_RECORDER,
                                        .clock = (char *)CAPSYM_HWPMC_RECORDER },
                       writer, BEGIN_TIME);
  if (!capsym_hwpmc_counters_write (counters, import->event, writer, error))
    return FALSE;

  log->offset = 0;
  while (!g_cancellable_is_cancelled (cancellable) && capsym_hwpmc_log_next (log, &record))
    convert_record (&self, &record);
  if (g_cancellable_set_error_if_cancelled (cancellable, error))
    return FALSE;
  capsym_note_write_count (writer, CAPSYM_NOTE_LOST, BEGIN_TIME, self.n_drops);
  warn (&self, import->progress);
  return TRUE;
}

CapsymWriter *
capsym_hwpmc_import (const CapsymImportRequest *import, int fd, const char *name, GError **error)
{
  g_autofree char *shown = g_filename_display_name (import->file->path);
  g_auto (CapsymHwpmcLog) log = { 0 };

  if (capsym_hwpmc_log_init (&log, import->file, error))
    {
      const CapsymFileHeader header = capsym_file_header_new (BEGIN_TIME, log.wall_ns);
      g_autoptr (CapsymWriter) writer = capsym_writer_new_with_header (fd, name, &header, error);

      if (writer == NULL || convert (import, &log, writer, error))
        return g_steal_pointer (&writer);
    }
  g_prefix_error (error, _ ("Cannot read “%s”: "), shown);
  return NULL;
}
