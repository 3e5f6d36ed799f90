/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perf/live/capsym-event-open-private.h"

#include "base/capsym-io-private.h"

#include <sys/syscall.h>

struct perf_event_attr
capsym_event_attr_new (guint32 type, guint64 config)
{
  return (struct perf_event_attr){
    .size = sizeof (struct perf_event_attr),
    .type = type,
    .config = config,
    .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_CPU,
    .disabled = 1,
    .inherit = 1,
    /* At perf_event_paranoid=2, newer kernels refuse an event that lacks either of these two. */
    .exclude_kernel = 1,
    .exclude_callchain_kernel = 1,
    .exclude_hv = 1,
    .sample_id_all = 1,
    .use_clockid = 1,
    .clockid = CLOCK_MONOTONIC,
    .watermark = 1,
  };
}

int
capsym_event_open (const struct perf_event_attr *attr, gint32 tid, int cpu, int leader_fd)
{
  return (int)syscall (SYS_perf_event_open, attr, tid, cpu, leader_fd, PERF_FLAG_FD_CLOEXEC);
}

int
capsym_event_open_for_cgroup (const struct perf_event_attr *attr, int cgroup_fd, int cpu,
                              int leader_fd)
{
  return (int)syscall (SYS_perf_event_open, attr, cgroup_fd, cpu, leader_fd,
                       PERF_FLAG_FD_CLOEXEC | PERF_FLAG_PID_CGROUP);
}

gboolean
capsym_event_is_accepted (const struct perf_event_attr *attr)
{
  capsym_autofd int fd = capsym_event_open (attr, 0, -1, -1);
  return fd >= 0;
}

gint64
capsym_event_read_setting (const char *name)
{
  g_autofree char *text = capsym_read_text ("/proc/sys/kernel/%s", name);
  return text != NULL ? g_ascii_strtoll (text, NULL, 10) : 0;
}

gboolean
capsym_event_explain_refusal (int errno_value, gint32 pid, GError **error)
{
  const int paranoid_level = (int)capsym_event_read_setting ("perf_event_paranoid");

  /* Level 2 lets users sample their own programs. A refusal at that level has another cause. */
  const int needed = pid < 0 ? 0 : 2;
  const gboolean is_denied = errno_value == EACCES || errno_value == EPERM;
  const GIOErrorEnum code = is_denied ? G_IO_ERROR_PERMISSION_DENIED : G_IO_ERROR_NOT_SUPPORTED;

  /* Debian's and Ubuntu's kernels add levels above 2, at which CAP_PERFMON is not enough. */
  if (is_denied && paranoid_level > 2 && geteuid () == 0)
    g_set_error (error, G_IO_ERROR, code,
                 _ ("Cannot sample: kernel.perf_event_paranoid is %d, so sampling needs "
                    "CAP_SYS_ADMIN; give the container that capability, or run “sudo sysctl "
                    "kernel.perf_event_paranoid=%d” on its host"),
                 paranoid_level, needed);
  else if (is_denied && paranoid_level > needed && geteuid () != 0)
    g_set_error (error, G_IO_ERROR, code,
                 pid < 0
                     ? _ ("Cannot sample the whole system: kernel.perf_event_paranoid is %d; run "
                          "as root, or allow it with “sudo sysctl kernel.perf_event_paranoid=%d”")
                     : _ ("Cannot sample: kernel.perf_event_paranoid is %d; run as root, or allow "
                          "it with “sudo sysctl kernel.perf_event_paranoid=%d”"),
                 paranoid_level, needed);
  else if (is_denied && pid > 0)
    g_set_error (
        error, G_IO_ERROR, code,
        _ ("Cannot sample process %d: it belongs to another user or is protected; run as root"),
        pid);
  else if (is_denied)
    g_set_error (error, G_IO_ERROR, code,
                 _ ("Cannot sample: perf_event_open is forbidden here (kernel.perf_event_paranoid "
                    "is %d); a container needs CAP_PERFMON and a seccomp profile that allows it"),
                 paranoid_level);
  else if (errno_value == ENOSYS)
    g_set_error_literal (error, G_IO_ERROR, code,
                         _ ("Cannot sample: this kernel or sandbox has no perf_event_open; it "
                            "needs CONFIG_PERF_EVENTS"));
  else if (errno_value == EMFILE)
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_TOO_MANY_OPEN_FILES,
                         _ ("Cannot sample this many threads within the limit on open files; raise "
                            "“ulimit -n”, or record the whole system"));
  else
    g_set_error (error, G_IO_ERROR, code, _ ("Cannot sample: perf_event_open failed: %s"),
                 g_strerror (errno_value));
  return FALSE;
}

gboolean
capsym_event_explain_cgroup_refusal (int errno_value, const char *path, GError **error)
{
  const int paranoid_level = (int)capsym_event_read_setting ("perf_event_paranoid");
  g_autofree char *shown = g_filename_display_name (path);

  if ((errno_value == EACCES || errno_value == EPERM) && paranoid_level > 0 && geteuid () != 0)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_PERMISSION_DENIED,
                 _ ("Cannot sample a cgroup: kernel.perf_event_paranoid is %d; run as root, allow "
                    "it with “sudo sysctl kernel.perf_event_paranoid=0”, or record your own "
                    "processes with “-p PID --children”"),
                 paranoid_level);
  else if (errno_value == ENOENT || errno_value == EBADF || errno_value == EINVAL)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                 _ ("Cannot sample “%s”: its hierarchy lacks the perf_event controller; give the "
                    "path after “0::” or “perf_event:” in /proc/PID/cgroup, or use “-p PID "
                    "--children”"),
                 shown);
  else
    capsym_event_explain_refusal (errno_value, -1, error);
  return FALSE;
}
