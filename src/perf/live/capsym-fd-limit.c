/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perf/live/capsym-fd-limit-private.h"

G_LOCK_DEFINE_STATIC (limits);
static rlim_t original_limit;
static rlim_t raised_limit; /* 0 until it has been raised */

/* A soft limit other than the one that we set is the host's own. */
static rlim_t
get_original (const struct rlimit *current)
{
  return current->rlim_cur == raised_limit ? original_limit : current->rlim_cur;
}

gboolean
capsym_fd_limit_raise (rlim_t wanted)
{
  const int saved_errno = errno;
  struct rlimit current = { 0 };

  G_LOCK (limits);
  getrlimit (RLIMIT_NOFILE, &current);
  const struct rlimit raised = { MIN (wanted, current.rlim_max), current.rlim_max };
  const gboolean has_risen
      = raised.rlim_cur > current.rlim_cur && setrlimit (RLIMIT_NOFILE, &raised) == 0;
  if (has_risen)
    {
      original_limit = get_original (&current);
      raised_limit = raised.rlim_cur;
    }
  G_UNLOCK (limits);
  errno = saved_errno;
  return has_risen;
}

struct rlimit
capsym_fd_limit_get_original (void)
{
  struct rlimit limit = { 0 };

  G_LOCK (limits);
  getrlimit (RLIMIT_NOFILE, &limit);
  limit.rlim_cur = get_original (&limit);
  G_UNLOCK (limits);
  return limit;
}
