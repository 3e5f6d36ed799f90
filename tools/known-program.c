/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A program whose stacks are known beforehand. known_program.py lists them. */

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define KEEP __attribute__ ((noinline))

static volatile unsigned sink;

KEEP static void
leaf (void)
{
  for (int i = 0; i < 1000000; i++)
    sink++;
}

KEEP static void
middle (void)
{
  leaf ();
}

KEEP static int
compare (const void *a, const void *b)
{
  leaf ();
  return 0;
}

KEEP static void
sort (void)
{
  int numbers[2] = { 0 };
  qsort (numbers, 2, sizeof *numbers, compare);
}

KEEP static void
read_clock (void)
{
  struct timespec now;
  for (int i = 0; i < 10000; i++)
    clock_gettime (CLOCK_MONOTONIC, &now);
}

KEEP static void
read_random (void)
{
  static char bytes[1 << 18];
  const int fd = open ("/dev/urandom", O_RDONLY);
  sink += read (fd, bytes, sizeof bytes);
  close (fd);
}

KEEP static void
repeat (void (*work) (void))
{
  for (const clock_t start = clock (); clock () - start < CLOCKS_PER_SEC / 2;)
    work ();
}

KEEP static void *
thread_main (void *unused)
{
  repeat (middle);
  return NULL;
}

int
main (void)
{
  pthread_t thread;

  repeat (middle);
  repeat (sort);
  repeat (read_clock);
  repeat (read_random);
  return pthread_create (&thread, NULL, thread_main, NULL) || pthread_join (thread, NULL);
}
