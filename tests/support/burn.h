/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Included in every C and C++ scenario through $CFLAGS. Times are the calling thread's CPU time. */
#include <assert.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KEEP __attribute__ ((noinline, used))
#define INLINE static inline __attribute__ ((always_inline))

INLINE long long
clock_ns (clockid_t id)
{
  struct timespec now;
  clock_gettime (id, &now);
  return now.tv_sec * 1000000000LL + now.tv_nsec;
}

#define FOR_MS(ms)                                                                                 \
  for (long long end_ = clock_ns (CLOCK_THREAD_CPUTIME_ID) + (ms)*1000000LL;                       \
       clock_ns (CLOCK_THREAD_CPUTIME_ID) < end_;)
#define BURN(ms) FOR_MS (ms) for (int i_ = 0; i_ < 500000; i_++) __asm__ volatile("")
#define HOT(name)                                                                                  \
  KEEP void name (void) { BURN (120); }

/* x86-64 code for `void spin(long n)`, with a frame pointer. */
#define SPIN_CODE "\x55\x48\x89\xe5\x48\xff\xcf\x75\xfb\x5d\xc3"
#define RUN_SPIN(code, ms) FOR_MS (ms) ((void (*) (long)) (code)) (500000)
