/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "record/capsym-child-private.h"

#include "base/capsym-io-private.h"
#include "perf/live/capsym-fd-limit-private.h"
#include "process/capsym-proc-private.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define TERMINATE_WAIT_NS (2 * CAPSYM_NS_PER_SECOND)
#define POLL_INTERVAL_US 5000
#define EXIT_INFO_WAIT_NS CAPSYM_NS_PER_SECOND

/* The first version of `struct pidfd_info`, which older headers lack. Linux 6.15 added the status.
 */
typedef struct
{
  guint64 mask;
  guint64 cgroup_id;
  guint32 ids[11];
  gint32 wait_status;
} PidfdInfo;

#define GET_PIDFD_INFO _IOWR (0xFF, 11, PidfdInfo)
#define PIDFD_INFO_HAS_STATUS (1U << 3)

struct _CapsymChild
{
  CapsymSpawn *spawn;
  gint32 pid;
  int socket_fd; /* a byte releases the child, which answers with a Failure or by closing it */
  int pid_fd;    /* -1 before Linux 5.3 */
  gboolean has_ended;
  int wait_status;
};

typedef struct
{
  int errno_value;
  gboolean is_about_folder;
} Failure;

/* Between fork and exec, so it only makes calls that are safe in a signal handler. */
G_GNUC_NORETURN static void
run_child (const CapsymSpawn *spawn, int socket_fd, const sigset_t *mask,
           const struct rlimit *fd_limit)
{
  Failure failure = { 0 };
  char go;

  /* The host's handlers must not run here. Signals that it ignores stay ignored, as across any
   * exec, except SIGPIPE, which GIO ignores on its own. */
  for (int number = 1; number < NSIG; number++)
    {
      struct sigaction action;
      if (sigismember (&spawn->ignored_signals, number) == 1)
        signal (number, SIG_IGN);
      else if (sigaction (number, NULL, &action) == 0
               && (action.sa_handler != SIG_IGN || number == SIGPIPE))
        signal (number, SIG_DFL);
    }
  setrlimit (RLIMIT_NOFILE, fd_limit);
  sigprocmask (SIG_SETMASK, mask, NULL);
  if (TEMP_FAILURE_RETRY (read (socket_fd, &go, 1)) != 1)
    _exit (1);

  for (guint i = 0; i < spawn->fds->len; i++)
    fcntl (g_array_index (spawn->fds, int, i), F_SETFD, 0);
  if (spawn->output_fd >= 0)
    dup2 (spawn->output_fd, STDERR_FILENO);
  if ((spawn->prints_to_stderr || spawn->output_fd >= 0) && dup2 (STDERR_FILENO, STDOUT_FILENO) < 0)
    close (STDOUT_FILENO);
  failure.is_about_folder = spawn->folder != NULL && chdir (spawn->folder) != 0;
  if (!failure.is_about_folder)
    {
      environ = spawn->environment;
      execvp (spawn->argv[0], spawn->argv);
    }
  failure.errno_value = errno;
  send (socket_fd, &failure, sizeof failure, MSG_NOSIGNAL);
  _exit (127);
}

CapsymChild *
capsym_child_fork (CapsymSpawn *spawn, GError **error)
{
  int sockets[2];
  sigset_t all, mask;
  const struct rlimit fd_limit = capsym_fd_limit_get_original ();

  if (socketpair (AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
    {
      capsym_set_errno_error (error, errno, _ ("Cannot run"), spawn->argv[0]);
      return NULL;
    }

  capsym_autofd int own_fd = sockets[0], child_fd = sockets[1];
  sigfillset (&all);
  pthread_sigmask (SIG_SETMASK, &all, &mask);
  const pid_t pid = fork ();
  const int fork_errno = errno;
  if (pid == 0)
    {
      close (own_fd);
      run_child (spawn, child_fd, &mask, &fd_limit);
    }
  pthread_sigmask (SIG_SETMASK, &mask, NULL);
  if (pid < 0)
    {
      capsym_set_errno_error (error, fork_errno, _ ("Cannot run"), spawn->argv[0]);
      return NULL;
    }

  CapsymChild *self = g_new (CapsymChild, 1);
  *self = (CapsymChild){ g_object_ref (spawn), pid, g_steal_fd (&own_fd),
                         (int)syscall (SYS_pidfd_open, pid, 0) };
  return self;
}

void
capsym_child_free (CapsymChild *self)
{
  capsym_close (&self->socket_fd);
  capsym_child_terminate (self);
  capsym_close (&self->pid_fd);
  g_object_unref (self->spawn);
  g_free (self);
}

gint32
capsym_child_get_pid (const CapsymChild *self)
{
  return self->pid;
}

int
capsym_child_get_pid_fd (const CapsymChild *self)
{
  return self->pid_fd;
}

gboolean
capsym_child_release (CapsymChild *self, GError **error)
{
  capsym_autofd int fd = g_steal_fd (&self->socket_fd);
  Failure failure = { .errno_value = ESRCH };

  if (send (fd, "", 1, MSG_NOSIGNAL) == 1
      && TEMP_FAILURE_RETRY (recv (fd, &failure, sizeof failure, MSG_WAITALL)) <= 0)
    return TRUE;
  return failure.is_about_folder ? capsym_set_errno_error (
             error, failure.errno_value, _ ("Cannot start the command in"), self->spawn->folder)
                                 : capsym_set_errno_error (error, failure.errno_value,
                                                           _ ("Cannot run"), self->spawn->argv[0]);
}

/* For a child that we could not reap: the kernel does that if the host ignores SIGCHLD, and a host
 * may wait for all its children. The status reaches the pidfd a moment after waitpid() fails. */
static int
read_status_from_pid_fd (int pid_fd)
{
  const gint64 deadline = capsym_now () + EXIT_INFO_WAIT_NS;

  for (; capsym_now () < deadline; g_usleep (POLL_INTERVAL_US))
    {
      PidfdInfo info = { .mask = PIDFD_INFO_HAS_STATUS };
      if (ioctl (pid_fd, GET_PIDFD_INFO, &info) != 0)
        break;
      if (info.mask & PIDFD_INFO_HAS_STATUS)
        return info.wait_status;
    }
  return CAPSYM_UNKNOWN_WAIT_STATUS;
}

gboolean
capsym_child_poll (CapsymChild *self, int *wait_status)
{
  if (!self->has_ended)
    {
      const pid_t reaped = waitpid (self->pid, &self->wait_status, WNOHANG);
      if (reaped < 0)
        self->wait_status = read_status_from_pid_fd (self->pid_fd);
      self->has_ended = reaped != 0;
    }
  *wait_status = self->wait_status;
  return self->has_ended;
}

/* Sends @number to each, and forgets those that have ended, whose pids may be used again. */
static void
signal_running (GArray *pids, int number)
{
  for (guint i = pids->len; i-- > 0;)
    {
      const gint32 pid = g_array_index (pids, gint32, i);
      if (!capsym_proc_is_running (pid) || kill (pid, number) != 0)
        g_array_remove_index (pids, i);
    }
}

void
capsym_child_terminate (CapsymChild *self)
{
  int wait_status;
  if (capsym_child_poll (self, &wait_status))
    return;

  g_autoptr (GArray) family = capsym_proc_list_family (self->pid);
  const gint64 deadline = capsym_now () + TERMINATE_WAIT_NS;
  signal_running (family, SIGTERM);
  signal_running (family, SIGCONT);
  while (family->len > 0 && capsym_now () < deadline)
    {
      g_usleep (POLL_INTERVAL_US);
      signal_running (family, 0);
    }
  signal_running (family, SIGKILL);

  /* A set-user-id command may be beyond our signals, and waiting for it would never end. */
  if (!capsym_child_poll (self, &wait_status) && kill (self->pid, SIGKILL) == 0)
    TEMP_FAILURE_RETRY (waitpid (self->pid, &self->wait_status, 0));
  self->has_ended = TRUE;
}
