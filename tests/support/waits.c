/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Waits in known ways, for the tests and the benchmark. Usage: waits SECONDS WAY…
 *
 * The main thread takes the ways in turn for that long. Then it prints "thread TID NANOSECONDS" for
 * its life, and "WAY CALLS NANOSECONDS" for the wall time that it spent in each. */
#define _GNU_SOURCE
#include "burn.h"

#include <poll.h>

#define BLOCK_SIZE 65536

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int requests[2], replies[2];
static char byte;

static void
check (int is_done)
{
  if (!is_done)
    abort ();
}

static void
poll_for (long microseconds)
{
  ppoll (NULL, 0, &(struct timespec){ 0, microseconds * 1000 }, NULL);
}

/* The other thread: it holds the lock, answers slowly, or answers at once. */
static void *
serve (void *unused)
{
  for (char request; read (requests[0], &request, 1) == 1;)
    {
      if (request == 'l')
        pthread_mutex_lock (&lock);
      if (request == 'p')
        usleep (6000);
      check (write (replies[1], "", 1) == 1);
      if (request == 'l')
        {
          usleep (9000);
          pthread_mutex_unlock (&lock);
        }
    }
  return NULL;
}

INLINE void
ask (const char *request)
{
  check (write (requests[1], request, 1) == 1 && read (replies[0], &byte, 1) == 1);
}

KEEP static void
computes (void)
{
  BURN (8);
}

KEEP static void
sleeps (void)
{
  check (usleep (12000) == 0);
}

KEEP static void
locks (void)
{
  ask ("l");
  pthread_mutex_lock (&lock);
  check (pthread_mutex_unlock (&lock) == 0);
}

KEEP static void
pipes (void)
{
  ask ("p");
}

KEEP static void
syncs (void)
{
  static char block[BLOCK_SIZE];
  const int fd = open (".", O_TMPFILE | O_WRONLY, 0600);

  for (int i = 0; i < 8; i++)
    check (write (fd, block, sizeof block) == sizeof block && fdatasync (fd) == 0);
  check (close (fd) == 0);
}

KEEP static void
polls (void)
{
  for (int i = 0; i < 30; i++)
    poll_for (200);
}

/* Like polls(), and two thirds as many. */
KEEP static void
polls_too (void)
{
  for (int i = 0; i < 20; i++)
    poll_for (200);
}

KEEP static void
polls_briefly (void)
{
  for (int i = 0; i < 50; i++)
    poll_for (50);
}

KEEP static void
switches (void)
{
  for (int i = 0; i < 500; i++)
    ask ("e");
}

#define WAY(name)                                                                                  \
  {                                                                                                \
#name, name                                                                                    \
  }

static struct
{
  const char *name;
  void (*run) (void);
  long long n_calls;
  long long duration_ns;
} ways[] = { WAY (computes), WAY (sleeps),    WAY (locks),         WAY (pipes),    WAY (syncs),
             WAY (polls),    WAY (polls_too), WAY (polls_briefly), WAY (switches), { NULL } };

int
main (int argc, char **argv)
{
  const long long start = clock_ns (CLOCK_MONOTONIC),
                  end = start + (long long)(atof (argv[1]) * 1e9);
  long long now = start;
  pthread_t server;

  check (pipe (requests) == 0 && pipe (replies) == 0
         && pthread_create (&server, NULL, serve, NULL) == 0);
  pthread_setname_np (server, "server");
  while (now < end)
    for (int i = 2; i < argc; i++)
      for (int n = 0; ways[n].name != NULL; n++)
        if (strcmp (ways[n].name, argv[i]) == 0)
          {
            ways[n].run ();
            ways[n].n_calls++;
            ways[n].duration_ns -= now;
            now = clock_ns (CLOCK_MONOTONIC);
            ways[n].duration_ns += now;
          }

  printf ("thread %d %lld\n", getpid (), now - start);
  for (int n = 0; ways[n].name != NULL; n++)
    if (ways[n].n_calls > 0)
      printf ("%s %lld %lld\n", ways[n].name, ways[n].n_calls, ways[n].duration_ns);
  return 0;
}
