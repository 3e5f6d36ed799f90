/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What every file of the library needs. */
#pragma once

#include "config.h"

#include "base/capsym-limits-private.h"

#include <errno.h>
#include <gio/gio.h>
#include <glib/gi18n-lib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define CAPSYM_NS_PER_MS G_GINT64_CONSTANT (1000000)
#define CAPSYM_NS_PER_SECOND G_GINT64_CONSTANT (1000000000)

/* Keeps errno, so that a function can return a failure past its own clean-up. */
static inline void
capsym_close (int *fd)
{
  const int saved = errno;
  if (*fd >= 0)
    close (*fd);
  *fd = -1;
  errno = saved;
}

#define capsym_autofd __attribute__ ((cleanup (capsym_close)))

static inline gint64
capsym_timespec_ns (struct timespec time)
{
  return time.tv_sec * CAPSYM_NS_PER_SECOND + time.tv_nsec;
}

static inline gint64
capsym_clock_ns (clockid_t clock)
{
  struct timespec now;
  clock_gettime (clock, &now);
  return capsym_timespec_ns (now);
}

/* The clock of every capture. */
static inline gint64
capsym_now (void)
{
  return capsym_clock_ns (CLOCK_MONOTONIC);
}

/* The wall time at which this machine started. */
static inline gint64
capsym_boot_wall_ns (void)
{
  return capsym_clock_ns (CLOCK_REALTIME) - capsym_clock_ns (CLOCK_BOOTTIME);
}

/* Times and addresses come from files, so sums of them saturate. */
static inline gint64
capsym_time_add (gint64 time, gint64 duration_ns)
{
  gint64 sum;
  return __builtin_add_overflow (time, duration_ns, &sum)
             ? (duration_ns < 0 ? G_MININT64 : G_MAXINT64)
             : sum;
}

static inline gint64
capsym_time_between (gint64 earlier, gint64 later)
{
  gint64 difference;
  return __builtin_sub_overflow (later, earlier, &difference)
             ? (later < earlier ? G_MININT64 : G_MAXINT64)
             : difference;
}

static inline guint64
capsym_address_add (guint64 address, guint64 size)
{
  return size > G_MAXUINT64 - address ? G_MAXUINT64 : address + size;
}

/* Sums of weights saturate at the largest number that every export format can hold. */
static inline void
capsym_weight_add (guint64 *sum, guint64 weight)
{
  *sum = MIN (*sum + weight, G_MAXINT64);
}

#define CAPSYM_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
