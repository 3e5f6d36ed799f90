/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "resolve/capsym-time-limit-private.h"

#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

/* ThreadSanitizer takes every call of clone() for a fork. glibc exports it under this name too. */
#ifdef __GLIBC__
extern __typeof__ (clone) __clone; /* NOLINT: the name is glibc's */
#define clone __clone
#endif

typedef struct
{
  CapsymComputeFunc func;
  gpointer data;
  guint limit_ms;
} Call;

CAPSYM_RUNS_IN_CHILD static int
run_child (void *data)
{
  const Call *call = data;
  struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL };
  const struct itimerspec limit
      = { .it_value = { call->limit_ms / 1000, call->limit_ms % 1000 * CAPSYM_NS_PER_MS } };
  timer_t timer;

  if (timer_create (CLOCK_PROCESS_CPUTIME_ID, &event, &timer) != 0
      || timer_settime (timer, 0, &limit, NULL) != 0)
    return EXIT_FAILURE;
  call->func (call->data);
  return EXIT_SUCCESS;
}

gboolean
capsym_time_limit_run (CapsymComputeFunc func, gpointer data, gsize stack_size, guint limit_ms)
{
  const gsize page_size = sysconf (_SC_PAGESIZE);
  const gsize size = (stack_size / page_size + 2) * page_size;
  guint8 *stack = mmap (NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  Call call = { func, data, limit_ms };
  sigset_t all, saved;
  int status = 0;

  if (stack == MAP_FAILED)
    return FALSE;
  mprotect (stack, page_size, PROT_NONE);

  /* The child inherits the mask. The flags name no exit signal, which hides it from wait(). */
  sigfillset (&all);
  pthread_sigmask (SIG_SETMASK, &all, &saved);
  const pid_t pid = clone (run_child, stack + size, CLONE_VM | CLONE_VFORK, &call);
  if (pid > 0)
    waitpid (pid, &status, __WCLONE);
  pthread_sigmask (SIG_SETMASK, &saved, NULL);

  munmap (stack, size);
  return pid > 0 && status == 0;
}
