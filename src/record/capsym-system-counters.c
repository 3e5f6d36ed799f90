/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "record/capsym-system-counters-private.h"

#include "base/capsym-io-private.h"
#include "process/capsym-cpu-times-private.h"
#include "process/capsym-proc-text-private.h"

#define COMBINED "Combined"

void
capsym_system_counters_init (CapsymSystemCounters *self, CapsymWriter *writer)
{
  self->counters = capsym_counter_writer_new (writer);
  self->totals = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
}

void
capsym_system_counters_clear (CapsymSystemCounters *self)
{
  g_clear_object (&self->counters);
  g_clear_pointer (&self->totals, g_hash_table_unref);
}

static GArray *
read_table (const char *path, guint name_column)
{
  g_autofree char *text = capsym_read_text ("%s", path);
  return capsym_proc_parse_table (text, name_column);
}

/* How much a running total has grown since the last reading; 0 at the first. */
static gint64
get_growth (CapsymSystemCounters *self, const char *name, const char *part, gint64 total)
{
  char *key = g_strjoin (" ", name, part, NULL);
  const gint64 *last = g_hash_table_lookup (self->totals, key);
  const gint64 growth = last != NULL ? MAX (total - *last, 0) : 0;

  g_hash_table_insert (self->totals, key, g_memdup2 (&total, sizeof total));
  return growth;
}

static double
read_cpufreq (const char *cpu, const char *setting)
{
  g_autofree char *text = capsym_read_text ("/sys/devices/system/cpu/%s/cpufreq/%s", cpu, setting);
  return text != NULL ? g_ascii_strtod (text, NULL) : 0;
}

static void
set_cpu (CapsymSystemCounters *self, const char *cpu, double percent)
{
  const char *number = cpu + strlen ("cpu");
  g_autofree char *name = g_strconcat ("Total CPU ", number, NULL);
  g_autofree char *description = g_strconcat ("Total CPU usage ", number, NULL);
  g_autofree char *speed_description = g_strconcat ("Frequency of CPU ", number, NULL);
  const double top_speed = read_cpufreq (cpu, "cpuinfo_max_freq");

  capsym_counter_writer_set_double (self->counters, "CPU Percent", name, description, percent);
  if (top_speed > 0)
    capsym_counter_writer_set_double (
        self->counters, "CPU Frequency", name + strlen ("Total "), speed_description,
        MIN (100 * read_cpufreq (cpu, "scaling_cur_freq") / top_speed, 100));
}

void
capsym_system_counters_read_cpu (CapsymSystemCounters *self)
{
  g_autoptr (GArray) times = capsym_cpu_times_read ();
  const gboolean is_first = g_hash_table_size (self->totals) == 0;

  for (guint i = 0; i < times->len; i++)
    {
      const CapsymCpuTime *time = &g_array_index (times, CapsymCpuTime, i);
      g_autofree char *cpu = g_strdup_printf ("cpu%d", time->cpu);
      const gint64 busy = get_growth (self, cpu, "busy", time->busy);
      const gint64 idle = get_growth (self, cpu, "idle", time->idle);

      /* No clock tick has passed since the last reading, so there is no percentage. */
      if (busy + idle == 0 && !is_first)
        continue;

      const double percent = 100 * (double)busy / (double)MAX (busy + idle, 1);
      if (time->cpu == CAPSYM_ALL_CPUS)
        capsym_counter_writer_set_double (self->counters, "CPU Percent", COMBINED,
                                          "Combined CPU usage", percent);
      else
        set_cpu (self, cpu, percent);
    }
}

void
capsym_system_counters_read_memory (CapsymSystemCounters *self)
{
  g_autoptr (GArray) rows = read_table ("/proc/meminfo", 0);
  gint64 total = 0, available = 0;

  for (guint i = 0; i < rows->len; i++)
    {
      const CapsymProcRow *row = &g_array_index (rows, CapsymProcRow, i);
      if (g_str_equal (row->name, "MemTotal"))
        total = row->numbers[0] * 1024;
      else if (g_str_equal (row->name, "MemAvailable"))
        available = row->numbers[0] * 1024;
    }
  if (total == 0)
    return;

  capsym_counter_writer_set_integer (self->counters, "Memory", "Used", "Memory used by system",
                                     total - available);
  capsym_counter_writer_set_integer (self->counters, "Memory", "Total", "Total memory", total);
  capsym_counter_writer_set_integer (self->counters, "Memory", "Available", "Memory available",
                                     available);
}

static void
set_of_device (CapsymSystemCounters *self, const char *category, const char *what,
               const char *device, gint64 value)
{
  g_autofree char *name = g_strdup_printf ("%s (%s)", what, device);
  capsym_counter_writer_set_integer (self->counters, category, name, device, value);
}

/* Sysfs spells the slash in a name such as cciss/c0d0 as an exclamation mark. */
static gboolean
has_block_entry (const char *disk, const char *entry)
{
  g_autofree char *name = g_strdelimit (g_strdup (disk), "/", '!');
  g_autofree char *path = g_build_filename ("/sys/class/block", name, entry, NULL);
  return g_file_test (path, G_FILE_TEST_EXISTS);
}

void
capsym_system_counters_read_disk (CapsymSystemCounters *self)
{
  enum
  {
    READS = 0,
    WRITES = 4
  };
  g_autoptr (GArray) rows = read_table ("/proc/diskstats", 2);
  gint64 all_reads = 0, all_writes = 0;

  for (guint i = 0; i < rows->len; i++)
    {
      const CapsymProcRow *row = &g_array_index (rows, CapsymProcRow, i);
      const gint64 reads = get_growth (self, row->name, "reads", row->numbers[READS]);
      const gint64 writes = get_growth (self, row->name, "writes", row->numbers[WRITES]);
      if (row->numbers[READS] + row->numbers[WRITES] == 0
          || has_block_entry (row->name, "partition"))
        continue;

      set_of_device (self, "Disk", "Total Reads", row->name, reads);
      set_of_device (self, "Disk", "Total Writes", row->name, writes);

      /* The total counts only real disks, since I/O to a loop or mapped device reaches one too. */
      if (has_block_entry (row->name, "device"))
        {
          all_reads += reads;
          all_writes += writes;
        }
    }
  if (rows->len == 0)
    return;
  set_of_device (self, "Disk", "Total Reads", COMBINED, all_reads);
  set_of_device (self, "Disk", "Total Writes", COMBINED, all_writes);
}

void
capsym_system_counters_read_network (CapsymSystemCounters *self)
{
  enum
  {
    RECEIVED = 0,
    SENT = 8
  };
  g_autoptr (GArray) rows = read_table ("/proc/net/dev", 0);
  gint64 all_received = 0, all_sent = 0;

  /* Rows with no bytes are skipped: the headings, and interfaces that were never used. */
  for (guint i = 0; i < rows->len; i++)
    {
      const CapsymProcRow *row = &g_array_index (rows, CapsymProcRow, i);
      if (row->numbers[RECEIVED] + row->numbers[SENT] == 0)
        continue;

      set_of_device (self, "Network", "RX Bytes", row->name, row->numbers[RECEIVED]);
      set_of_device (self, "Network", "TX Bytes", row->name, row->numbers[SENT]);
      all_received += row->numbers[RECEIVED];
      all_sent += row->numbers[SENT];
    }
  if (rows->len == 0)
    return;
  capsym_counter_writer_set_integer (self->counters, "Network", "RX Bytes", COMBINED, all_received);
  capsym_counter_writer_set_integer (self->counters, "Network", "TX Bytes", COMBINED, all_sent);
}
