#include "record/capsym-child-private.h"

#include "base/capsym-io-private.h"
#include "process/capsym-proc-private.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>

#define TERMINATE_WAIT_NS (2 * CAPSYM_NS_PER_SECOND)
#define TERMINATE_POLL_US 5000

struct _CapsymChild
{
  CapsymSpawn *spawn;
  gint32 pid;
  int socket_fd; /* a byte releases the child, which answers with a Failure or by closing it */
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
run_child (const CapsymSpawn *spawn, int socket_fd, const sigset_t *mask)
{
  Failure failure = { 0 };
  char go;

  /* Our handlers must not run here; what was ignored for us stays ignored, as across any exec. */
  for (int number = 1; number < NSIG; number++)
    {
      struct sigaction action;
      if (sigaction (number, NULL, &action) == 0
          && (action.sa_handler != SIG_IGN || number == SIGPIPE))
        signal (number, SIG_DFL);
    }
  sigprocmask (SIG_SETMASK, mask, NULL);
  if (TEMP_FAILURE_RETRY (read (socket_fd, &go, 1)) != 1)
    _exit (1);

  for (guint i = 0; i < spawn->fds->len; i++)
    fcntl (g_array_index (spawn->fds, int, i), F_SETFD, 0);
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
      run_child (spawn, child_fd, &mask);
    }
  pthread_sigmask (SIG_SETMASK, &mask, NULL);
  if (pid < 0)
    {
      capsym_set_errno_error (error, fork_errno, _ ("Cannot run"), spawn->argv[0]);
      return NULL;
    }

  CapsymChild *self = g_new (CapsymChild, 1);
  *self = (CapsymChild){ g_object_ref (spawn), pid, g_steal_fd (&own_fd) };
  return self;
}

void
capsym_child_free (CapsymChild *self)
{
  capsym_close (&self->socket_fd);
  capsym_child_terminate (self);
  g_object_unref (self->spawn);
  g_free (self);
}

gint32
capsym_child_get_pid (const CapsymChild *self)
{
  return self->pid;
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

gboolean
capsym_child_poll (CapsymChild *self, int *wait_status)
{
  if (!self->has_ended)
    self->has_ended = waitpid (self->pid, &self->wait_status, WNOHANG) != 0;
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
      g_usleep (TERMINATE_POLL_US);
      signal_running (family, 0);
    }
  signal_running (family, SIGKILL);

  /* A set-user-id command may be beyond our signals, and waiting for it would never end. */
  if (kill (self->pid, SIGKILL) == 0)
    TEMP_FAILURE_RETRY (waitpid (self->pid, &self->wait_status, 0));
  self->has_ended = TRUE;
}
