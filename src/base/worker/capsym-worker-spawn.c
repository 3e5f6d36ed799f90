/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "base/worker/capsym-worker-spawn-private.h"

#include "base/capsym-io-private.h"
#include "base/worker/capsym-message-private.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>

#define OWN_PROGRAM "/proc/self/exe"

/* How often a waiting caller looks at the worker's time, and at its cancellable. */
#define CHECK_INTERVAL_US 100000

/* The worker must load the libraries that we did. It gets no other variable. */
static const char *const passed_variables[]
    = { "LD_LIBRARY_PATH", "LD_PRELOAD",    "G_DEBUG",     "G_SLICE",
        "ASAN_OPTIONS",    "UBSAN_OPTIONS", "TSAN_OPTIONS" };

static gboolean uses_own_program;

void
capsym_worker_use_own_program (void)
{
  uses_own_program = TRUE;
}

/* Relative to the library or to Sysprof's module, so that a prefix can be moved and a build folder
 * works uninstalled. A copy of those may lie where others can put a file of that name. */
static gpointer
find_installed_program (gpointer unused)
{
  static const char *const folders[] = { "capsym", ".", ".." };
  Dl_info library;
  g_autofree char *path
      = dladdr (&uses_own_program, &library) != 0 ? realpath (library.dli_fname, NULL) : NULL;
  g_autofree char *folder = path != NULL ? g_path_get_dirname (path) : NULL;
  struct stat ours, found;

  for (gsize i = 0; folder != NULL && i < G_N_ELEMENTS (folders); i++)
    {
      g_autofree char *program = g_build_filename (folder, folders[i], WORKER_NAME, NULL);

      if (stat (path, &ours) == 0 && lstat (program, &found) == 0 && found.st_uid == ours.st_uid)
        return g_steal_pointer (&program);
    }
  return (gpointer)MODULE_DIR "/" WORKER_NAME;
}

const char *
capsym_worker_get_program (void)
{
  static GOnce once = G_ONCE_INIT;
  const char *given = secure_getenv ("CAPSYM_WORKER");

  return uses_own_program                  ? OWN_PROGRAM
         : given != NULL && *given != '\0' ? given
                                           : g_once (&once, find_installed_program, NULL);
}

/* valgrind and qemu know what /proc/self/exe is to mean only where it is opened or read. The link
 * itself is still the way to a program that has been replaced or deleted. */
static char *
dup_path_to_execute (const char *program)
{
  g_autofree char *target = uses_own_program ? g_file_read_link (OWN_PROGRAM, NULL) : NULL;
  capsym_autofd int opened = target != NULL ? open (OWN_PROGRAM, O_RDONLY | O_CLOEXEC) : -1;
  struct stat meant, linked;

  return fstat (opened, &meant) == 0 && stat (OWN_PROGRAM, &linked) == 0
                 && !capsym_is_same_file (&meant, &linked)
             ? g_steal_pointer (&target)
             : g_strdup (program);
}

static GStrv
make_environment (void)
{
  GStrv environment = g_new0 (char *, 1);

  for (gsize i = 0; i < G_N_ELEMENTS (passed_variables); i++)
    {
      const char *value = secure_getenv (passed_variables[i]);

      if (value != NULL)
        environment = g_environ_setenv (environment, passed_variables[i], value, TRUE);
    }
  return environment;
}

static int
spawn_with_fds (pid_t *pid, int socket_fd, int empty_fd)
{
  const char *const argv[] = { WORKER_NAME, PACKAGE_VERSION, NULL };
  g_autofree char *path = dup_path_to_execute (capsym_worker_get_program ());
  g_auto (GStrv) environment = make_environment ();
  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
  sigset_t blocked;

  posix_spawn_file_actions_init (&actions);

  /* A sanitizer's report is all that a worker ever has to print. */
  for (int fd = STDIN_FILENO; fd <= (IS_SANITIZED ? STDOUT_FILENO : STDERR_FILENO); fd++)
    posix_spawn_file_actions_adddup2 (&actions, empty_fd, fd);
  posix_spawn_file_actions_adddup2 (&actions, socket_fd, CAPSYM_WORKER_FD);

  /* Ctrl+C, or a service manager's SIGTERM to all, ends a recording. Its names are still wanted. */
  sigfillset (&blocked);
  sigdelset (&blocked, SIGSEGV);
  sigdelset (&blocked, SIGBUS);
  posix_spawnattr_init (&attributes);
  posix_spawnattr_setsigmask (&attributes, &blocked);
  posix_spawnattr_setflags (&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);

  const int result = posix_spawn (pid, path, &actions, &attributes, (char **)argv, environment);

  posix_spawnattr_destroy (&attributes);
  posix_spawn_file_actions_destroy (&actions);
  return result;
}

int
capsym_worker_spawn (pid_t *pid, int *socket_fd, int *lifeline_fd)
{
  const struct timeval interval = { .tv_usec = CHECK_INTERVAL_US };
  int ends[2];

  if (socketpair (AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    return errno;

  capsym_autofd int ours = ends[0], theirs = ends[1];

  /* The worker's standard streams are the lifeline: a pipe that stays empty.
   * If ours are closed, the socket may have one of their numbers. */
  if (pipe2 (ends, O_CLOEXEC | O_NONBLOCK) != 0)
    return errno;

  capsym_autofd int empty = ends[0], lifeline = ends[1],
                    high = fcntl (theirs, F_DUPFD_CLOEXEC, CAPSYM_WORKER_FD);
  const int result = high >= 0 ? spawn_with_fds (pid, high, empty) : errno;

  if (result != 0)
    return result;
  setsockopt (ours, SOL_SOCKET, SO_RCVTIMEO, &interval, sizeof interval);
  setsockopt (ours, SOL_SOCKET, SO_SNDTIMEO, &interval, sizeof interval);
  *socket_fd = g_steal_fd (&ours);
  *lifeline_fd = g_steal_fd (&lifeline);
  return 0;
}
