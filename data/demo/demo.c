/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The program that `./dev demo` records: some arithmetic, some sorting and some system calls. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define NOT_INLINED __attribute__ ((noinline))
#define N_NUMBERS 300000

static unsigned numbers[N_NUMBERS];

NOT_INLINED static unsigned
count_collatz_steps (unsigned long n)
{
  volatile unsigned steps = 0;

  for (; n != 1; steps++)
    n = n % 2 == 0 ? n / 2 : 3 * n + 1;
  return steps;
}

NOT_INLINED static void
fill_numbers (void)
{
  for (unsigned i = 0; i < N_NUMBERS; i++)
    numbers[i] = count_collatz_steps (i + 1) * 2654435761U + i;
}

static int
compare_numbers (const void *a, const void *b)
{
  const unsigned left = *(const unsigned *)a, right = *(const unsigned *)b;
  return (left > right) - (left < right);
}

NOT_INLINED static void
sort_numbers (void)
{
  qsort (numbers, N_NUMBERS, sizeof *numbers, compare_numbers);
}

NOT_INLINED static void
read_random_bytes (void)
{
  const int fd = open ("/dev/urandom", O_RDONLY);

  for (int i = 0; i < 10; i++)
    if (read (fd, numbers, sizeof numbers) < 0)
      perror ("/dev/urandom");
  close (fd);
}

int
main (void)
{
  for (int round = 0; round < 3; round++)
    {
      fill_numbers ();
      sort_numbers ();
      read_random_bytes ();
    }
  return 0;
}
