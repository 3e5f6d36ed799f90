/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "import/capsym-perf-origin-private.h"

#include "files/capsym-elf-private.h"
#include "resolve/kernel/capsym-running-kernel-private.h"

#include <sys/mman.h>
#include <sys/syscall.h>

#define KERNEL_MAP_PREFIX "[kernel.kallsyms]"

/* How long perf may take to finish its file, and how coarse that file's time may be. */
#define MAX_FINISHING_NS (60 * CAPSYM_NS_PER_SECOND)
#define FILE_TIME_SLACK_NS (20 * CAPSYM_NS_PER_MS)

gboolean
capsym_perf_origin_note_kernel (CapsymOrigin *origin, CapsymRange *text, const CapsymMap *map)
{
  if (!g_str_has_prefix (map->path, KERNEL_MAP_PREFIX))
    return FALSE;

  /* The symbol's name follows the prefix, and its address stands in for the file offset. */
  if (origin->reference_symbol == NULL && map->file_offset != 0)
    {
      origin->reference_symbol = g_strdup (map->path + strlen (KERNEL_MAP_PREFIX));
      origin->reference_address = map->file_offset;
      *text = (CapsymRange){ map->start, map->end };
    }
  if (origin->kernel_build_id == NULL)
    origin->kernel_build_id = g_strdup (map->build_id);
  return TRUE;
}

/* Whether @text is the range of the running kernel's code. An unfinished file has nothing else to
 * identify its kernel by. */
static gboolean
is_running_kernel_text (CapsymRange text)
{
  g_autoptr (CapsymKallsyms) kallsyms
      = text.start != 0 ? capsym_kallsyms_new_from_path (CAPSYM_KALLSYMS_FILE, NULL) : NULL;
  if (kallsyms == NULL)
    return FALSE;

  const CapsymKernelSymbol last = capsym_kallsyms_find_function (kallsyms, text.end - 1);

  return last.name != NULL && last.end == text.end
         && capsym_kallsyms_find_function (kallsyms, text.end).name == NULL
         && (text.start == kallsyms->text_address || text.start == kallsyms->stext_address);
}

/* The bundler still refuses the running kernel's symbols if the reference symbol has moved. */
static gboolean
is_from_this_boot (const CapsymOrigin *origin, const CapsymOrigin *here, CapsymRange text,
                   const CapsymPerfHeader *header, const CapsymFile *file)
{
  g_autofree char *build_id = capsym_running_kernel_dup_build_id ();

  if (capsym_timespec_ns (file->status.st_mtim) < capsym_boot_wall_ns ()
      || (origin->kernel_build_id != NULL
          && !capsym_build_id_matches (origin->kernel_build_id, build_id)))
    return FALSE;
  if (header->hostname == NULL || header->kernel_release == NULL)
    return is_running_kernel_text (text);

  /* Many machines are called localhost, and a kernel may be rebuilt under the same release. */
  return g_str_equal (header->hostname, g_get_host_name ())
         && g_strcmp0 (header->kernel_release, here->kernel_release) == 0
         && (origin->kernel_build_id != NULL || text.start == 0 || is_running_kernel_text (text));
}

/* perf's usual clock can be read only from a record, so this makes the kernel write one. */
static gboolean
read_perf_clock (gint64 *time)
{
  const struct perf_event_attr attr = { .size = sizeof attr,
                                        .type = PERF_TYPE_SOFTWARE,
                                        .config = PERF_COUNT_SW_DUMMY,
                                        .sample_type = PERF_SAMPLE_TIME,
                                        .sample_id_all = 1,
                                        .mmap = 1,
                                        .exclude_kernel = 1,
                                        .exclude_hv = 1 };
  const gsize page_size = sysconf (_SC_PAGESIZE);
  capsym_autofd int fd = (int)syscall (SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
  guint8 *ring = fd >= 0 ? mmap (NULL, 2 * page_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
                         : MAP_FAILED;
  CapsymPerfRecord record;
  if (ring == MAP_FAILED)
    return FALSE;

  munmap (mmap (NULL, page_size, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), page_size);
  const guint8 *bytes = ring + page_size;
  const gboolean has_record = capsym_perf_record_parse (
      &record, bytes, capsym_perf_record_get_size (bytes, FALSE),
      &(CapsymPerfLayout){ .sample_type = PERF_SAMPLE_TIME, .sample_id_all = TRUE });
  munmap (ring, 2 * page_size);
  *time = record.time;
  return has_record;
}

/* Finds wall time less record time. It should be exact, since it decides whether a binary was
 * rebuilt before or after it was mapped, and those can be milliseconds apart. */
static void
find_wall_offset (CapsymOrigin *origin, const CapsymPerfHeader *header, const CapsymFile *file,
                  gint64 end_time)
{
  gint64 now = capsym_now ();

  /* perf finishes the file after the last record, so this estimate can only be too large. */
  origin->has_wall_time = TRUE;
  origin->wall_offset_ns
      = capsym_time_between (end_time, capsym_timespec_ns (file->status.st_mtim));
  if (header->wall_offset_ns != 0)
    origin->exact_wall_offset_ns = header->wall_offset_ns;
  else if (origin->boot_id != NULL && (origin->clock == NULL || read_perf_clock (&now)))
    {
      const gint64 measured = capsym_clock_ns (CLOCK_REALTIME) - now,
                   finishing_ns = capsym_time_between (measured, origin->wall_offset_ns);
      if (finishing_ns > -FILE_TIME_SLACK_NS && finishing_ns < MAX_FINISHING_NS)
        origin->exact_wall_offset_ns = measured;
    }
  if (origin->exact_wall_offset_ns != 0)
    origin->wall_offset_ns = (gint64)origin->exact_wall_offset_ns;
}

void
capsym_perf_origin_complete (CapsymOrigin *origin, CapsymRange text, const CapsymPerfHeader *header,
                             const CapsymFile *file, gint64 end_time)
{
  g_auto (CapsymOrigin) here = { 0 };

  capsym_origin_describe_this_boot (&here);
  origin->recorder = g_strdup ("perf");
  origin->command = g_strdup (header->command);
  origin->architecture = g_strdup (header->architecture);
  origin->kernel_release = g_strdup (header->kernel_release);
  if (origin->kernel_build_id == NULL)
    origin->kernel_build_id = g_strdup (header->kernel_build_id);
  if (is_from_this_boot (origin, &here, text, header, file))
    origin->boot_id = g_steal_pointer (&here.boot_id);

  find_wall_offset (origin, header, file, end_time);
}
