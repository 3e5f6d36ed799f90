/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* cc -O1 -g0 -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer -fno-optimize-sibling-calls -o
 * demo demo.c */
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define KEEP __attribute__ ((noinline))
static volatile unsigned long sink;
static void *volatile kept;

KEEP static void
demo_leaf (int n)
{
  volatile int i;
  for (i = 0; i < n; i++)
    sink += i;
}
KEEP void
demo_middle (int n)
{
  demo_leaf (n);
}
KEEP void
demo_outer (int n)
{
  demo_middle (n);
}
KEEP void
demo_syscalls (int n)
{
  while (n--)
    syscall (SYS_getppid);
}
KEEP void
demo_allocate (int n)
{
  while (n--)
    {
      kept = malloc (64 + n);
      if (n % 2)
        free (kept);
    }
}

int
main (void)
{
  demo_allocate (20);
  demo_outer (30000000);
  demo_syscalls (150000);
  usleep (150000); /* lets the recorder drain its buffers */
  return 0;
}
