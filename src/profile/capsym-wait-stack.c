/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "profile/capsym-wait-stack-private.h"

#include "profile/capsym-entry-private.h"

#define MIN_WARNED_PERCENT 5

/* The kernel function that switches threads. Whatever it calls took the sample. */
#define SWITCH_FUNCTION "__schedule"

/* The ways to call it, which do not say what a thread waits for. */
static const char *const scheduler_functions[] = {
  "schedule",
  "schedule_hrtimeout",
  "schedule_hrtimeout_range",
  "schedule_hrtimeout_range_clock",
  "schedule_preempt_disabled",
  "schedule_rtlock",
  "schedule_timeout",
  "schedule_timeout_idle",
  "schedule_timeout_interruptible",
  "schedule_timeout_killable",
  "schedule_timeout_uninterruptible",
  "io_schedule",
  "io_schedule_timeout",
};

static const CapsymFunction *
get_function (const CapsymStackCounter *counter, const CapsymCountedStack *stack, guint depth)
{
  const CapsymLocation *location
      = capsym_interner_get (&counter->namer.locations, stack->locations[depth]);

  return location->function;
}

static guint
count_kernel_locations (const CapsymStackCounter *counter, const CapsymCountedStack *stack)
{
  guint count = 0;

  while (count < stack->depth
         && capsym_kind_of_module (get_function (counter, stack, count)->module)
                == CAPSYM_KIND_KERNEL)
    count++;
  return count;
}

/* Compilers add suffixes such as `.constprop.0`. */
static gboolean
has_name (const CapsymFunction *function, const char *name)
{
  return strcspn (function->name, ".") == strlen (name) && g_str_has_prefix (function->name, name);
}

static gboolean
calls_scheduler (const CapsymFunction *function)
{
  for (gsize i = 0; i < G_N_ELEMENTS (scheduler_functions); i++)
    if (has_name (function, scheduler_functions[i]))
      return TRUE;
  return FALSE;
}

guint
capsym_wait_stack_count_hidden (const CapsymStackCounter *counter, const CapsymCountedStack *stack)
{
  if (stack->spent != CAPSYM_SPENT_READY && stack->spent != CAPSYM_SPENT_BLOCKED)
    return 0;

  const guint n_kernel = count_kernel_locations (counter, stack);
  guint count = n_kernel;

  if (stack->spent == CAPSYM_SPENT_READY)
    return n_kernel;
  while (count > 0 && !has_name (get_function (counter, stack, count - 1), SWITCH_FUNCTION))
    count--;
  while (count < n_kernel && calls_scheduler (get_function (counter, stack, count)))
    count++;
  return count;
}

gboolean
capsym_wait_stack_lacks_user_stack (const CapsymStackCounter *counter,
                                    const CapsymCountedStack *stack)
{
  /* A kernel thread's stack is whole without user frames. */
  return stack->spent == CAPSYM_SPENT_BLOCKED && stack->end == CAPSYM_STACK_END_UNKNOWN
         && count_kernel_locations (counter, stack) == stack->depth;
}

char *
capsym_wait_totals_dup_warning (const CapsymWaitTotals *totals)
{
  const double percent = 100 * (double)totals->without_user_stack / (double)MAX (totals->all, 1);

  if (percent < MIN_WARNED_PERCENT)
    return NULL;
  return g_strdup_printf (
      _ ("%u%% of the blocked time has no user-space call stack: those waits were too short to "
         "catch, or the recorder was not allowed to read the process; see docs/waits.md"),
      (guint)percent);
}
