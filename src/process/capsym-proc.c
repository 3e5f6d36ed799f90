/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "process/capsym-proc-private.h"

#include "base/capsym-io-private.h"
#include "process/capsym-proc-text-private.h"

#include <signal.h>
#include <sys/syscall.h>

static GArray *
list_numbers (const char *path)
{
  GArray *numbers = g_array_new (FALSE, FALSE, sizeof (gint32));
  g_autoptr (GDir) folder = g_dir_open (path, 0, NULL);

  for (const char *name; folder != NULL && (name = g_dir_read_name (folder)) != NULL;)
    {
      const gint32 number = (gint32)g_ascii_strtoll (name, NULL, 10);
      if (number > 0)
        g_array_append_val (numbers, number);
    }
  return numbers;
}

GArray *
capsym_proc_list_processes (void)
{
  return list_numbers ("/proc");
}

GArray *
capsym_proc_list_threads (gint32 pid)
{
  g_autofree char *path = g_strdup_printf ("/proc/%d/task", pid);
  return list_numbers (path);
}

static gint32
read_status_number (gint32 pid, const char *label)
{
  g_autofree char *status = capsym_read_text ("/proc/%d/status", pid);
  return (gint32)capsym_proc_find_number (status, label, 0);
}

gint32
capsym_proc_get_parent (gint32 pid)
{
  return read_status_number (pid, "\nPPid:\t");
}

void
capsym_proc_add_descendants (GArray *pids)
{
  g_autoptr (GArray) all = capsym_proc_list_processes ();
  g_autofree gint32 *parents = g_new (gint32, all->len);
  g_autoptr (GHashTable) left_out = g_hash_table_new (NULL, NULL);

  g_hash_table_add (left_out, GINT_TO_POINTER (getpid ()));
  for (guint i = 0; i < pids->len; i++)
    g_hash_table_add (left_out, GINT_TO_POINTER (g_array_index (pids, gint32, i)));
  for (guint i = 0; i < all->len; i++)
    {
      const gint32 pid = g_array_index (all, gint32, i);
      parents[i] = g_hash_table_contains (left_out, GINT_TO_POINTER (pid))
                       ? 0
                       : capsym_proc_get_parent (pid);
    }
  for (guint member = 0; member < pids->len; member++)
    for (guint i = 0; i < all->len; i++)
      if (parents[i] == g_array_index (pids, gint32, member))
        {
          g_array_append_val (pids, g_array_index (all, gint32, i));
          parents[i] = 0;
        }
}

GArray *
capsym_proc_list_family (gint32 pid)
{
  GArray *family = g_array_new (FALSE, FALSE, sizeof (gint32));

  capsym_proc_add_descendants (g_array_append_val (family, pid));
  return family;
}

gboolean
capsym_proc_exists (gint32 pid, gint32 tid)
{
  return (tid != 0 ? syscall (SYS_tgkill, pid, tid, 0) : kill (pid, 0)) == 0 || errno != ESRCH;
}

gboolean
capsym_proc_is_running (gint32 pid)
{
  g_autofree char *status = capsym_read_text ("/proc/%d/status", pid);
  const char state = *capsym_proc_find_field (status, "\nState:\t");

  return state != '\0'
         && ((state != 'Z' && state != 'X')
             || capsym_proc_find_number (status, "\nThreads:\t", 0) > 1);
}

gint32
capsym_proc_get_process_of (gint32 tid)
{
  return read_status_number (tid, "\nTgid:\t");
}

gint64
capsym_proc_get_start_wall_ns (gint32 pid)
{
  g_autofree char *statistics = capsym_read_text ("/proc/%d/stat", pid);
  const gint64 ticks = (gint64)capsym_proc_find_number (statistics, ") ", 19);

  return capsym_boot_wall_ns () + ticks * (CAPSYM_NS_PER_SECOND / sysconf (_SC_CLK_TCK));
}

gint64
capsym_proc_get_processor_time_ns (gint32 pid)
{
  g_autofree char *statistics = capsym_read_text ("/proc/%d/stat", pid);
  const gint64 ticks = (gint64)(capsym_proc_find_number (statistics, ") ", 11)
                                + capsym_proc_find_number (statistics, ") ", 12));

  return ticks * (CAPSYM_NS_PER_SECOND / sysconf (_SC_CLK_TCK));
}
