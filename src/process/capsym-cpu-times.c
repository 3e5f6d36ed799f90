/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "process/capsym-cpu-times-private.h"

#include "base/capsym-io-private.h"
#include "process/capsym-proc-text-private.h"

enum
{
  USER,
  NICE,
  SYSTEM,
  IDLE,
  IO_WAIT,
  IRQ,
  SOFT_IRQ,
  STOLEN
};

GArray *
capsym_cpu_times_read (void)
{
  g_autofree char *text = capsym_read_text ("/proc/stat");
  g_autoptr (GArray) rows = capsym_proc_parse_table (text, 0);
  GArray *times = g_array_new (FALSE, FALSE, sizeof (CapsymCpuTime));

  for (guint i = 0; i < rows->len; i++)
    {
      const CapsymProcRow *row = &g_array_index (rows, CapsymProcRow, i);
      if (!g_str_has_prefix (row->name, "cpu"))
        continue;

      const char *number = row->name + strlen ("cpu");
      const gint64 *ticks = row->numbers;
      const CapsymCpuTime time
          = { *number != '\0' ? (gint32)g_ascii_strtoll (number, NULL, 10) : CAPSYM_ALL_CPUS,
              ticks[USER] + ticks[NICE] + ticks[SYSTEM] + ticks[IRQ] + ticks[SOFT_IRQ]
                  + ticks[STOLEN],
              ticks[IDLE] + ticks[IO_WAIT] };

      g_array_append_val (times, time);
    }
  return times;
}
