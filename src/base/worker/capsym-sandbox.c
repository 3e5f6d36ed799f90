/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "base/worker/capsym-sandbox-private.h"

#include "base/worker/capsym-message-private.h"
#include "base/worker/capsym-system-call-filter-private.h"

#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#define NOBODY 65534
#define MAX_OPEN_FILES 65536

/* The filter makes each open() give descriptor 0, which is empty unless one is lent. */
static gboolean is_filtered;

/* The host program may have descriptors that lack FD_CLOEXEC. */
static void
close_inherited (void)
{
#ifdef SYS_close_range
  if (syscall (SYS_close_range, CAPSYM_WORKER_FD + 1, G_MAXUINT, 0) == 0)
    return;
#endif

  g_autoptr (GDir) open_fds = g_dir_open ("/proc/self/fd", 0, NULL);
  g_autoptr (GArray) fds = g_array_new (FALSE, FALSE, sizeof (int));

  for (const char *name; open_fds != NULL && (name = g_dir_read_name (open_fds)) != NULL;)
    g_array_append_vals (fds, &(int){ (int)g_ascii_strtoll (name, NULL, 10) }, 1);
  g_clear_pointer (&open_fds, g_dir_close);
  for (guint i = 0; i < fds->len; i++)
    if (g_array_index (fds, int, i) > CAPSYM_WORKER_FD)
      close (g_array_index (fds, int, i));
}

static void
lower_limit (int resource, guint64 most)
{
  struct rlimit limit = { 0 };

  getrlimit (resource, &limit);
  limit.rlim_max = limit.rlim_cur = MIN (limit.rlim_cur, most);
  setrlimit (resource, &limit);
}

static void
limit_resources (void)
{
  const guint64 installed = (guint64)sysconf (_SC_PHYS_PAGES) * sysconf (_SC_PAGESIZE);
  const guint64 memory = CLAMP (installed / 2, CAPSYM_MIN_WORKER_MEMORY, CAPSYM_MAX_WORKER_MEMORY);
  capsym_autofd int score = open ("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);

  /* If the machine or the cgroup runs out first, the kernel is to kill a worker. */
  G_GNUC_UNUSED const gssize written = write (score, "1000", 4);

  if (!IS_SANITIZED)
    lower_limit (RLIMIT_DATA, memory);
  lower_limit (RLIMIT_FSIZE, memory);
  lower_limit (RLIMIT_NOFILE, MAX_OPEN_FILES);
  lower_limit (RLIMIT_CORE, 0);
}

/* Root of a user namespace may have no other user to become, and then loses only its capabilities.
 */
static gboolean
drop_privileges (void)
{
  struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
  struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = { 0 };

  if (geteuid () == 0 || getuid () == 0)
    {
      setgroups (0, NULL);
      G_GNUC_UNUSED const gboolean is_nobody
          = setresgid (NOBODY, NOBODY, NOBODY) == 0 && setresuid (NOBODY, NOBODY, NOBODY) == 0;
    }
  return syscall (SYS_capset, &header, none) == 0 && prctl (PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0;
}

/* Only capsym watches the time, so a worker in an endless loop must not outlive it.
 * PR_SET_PDEATHSIG would go by the thread that started the worker. */
static void
die_with_lifeline (void)
{
  fcntl (STDIN_FILENO, F_SETOWN, getpid ());
  fcntl (STDIN_FILENO, F_SETSIG, SIGKILL);
  fcntl (STDIN_FILENO, F_SETFL, O_ASYNC | O_NONBLOCK);
}

gboolean
capsym_sandbox_enter (void)
{
  prctl (PR_SET_NAME, WORKER_NAME);
  close_inherited ();
  limit_resources ();
  if (!drop_privileges ())
    return FALSE;

  die_with_lifeline ();

  /* A sanitizer needs files and processes to report what it finds. */
  is_filtered = !IS_SANITIZED && capsym_system_call_filter_install ();
  return TRUE;
}

void
capsym_sandbox_lend_fd (int fd)
{
  if (is_filtered)
    dup2 (fd >= 0 ? fd : STDOUT_FILENO, STDIN_FILENO);
}
