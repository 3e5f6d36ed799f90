/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "record/capsym-sampling-warnings-private.h"

#include "capture/capsym-capture-warnings-private.h"
#include "perf/live/capsym-event-open-private.h"

/* Each of these returns NULL if nothing is amiss. */
static char *
dup_backlog_warning (gulong n_not_unwound)
{
  if (n_not_unwound == 0)
    return NULL;
  return g_strdup_printf (g_dngettext (GETTEXT_PACKAGE,
                                       "%lu call stack was taken from frame pointers because "
                                       "unwinding fell behind; lower --frequency or --stack-size",
                                       "%lu call stacks were taken from frame pointers because "
                                       "unwinding fell behind; lower --frequency or --stack-size",
                                       n_not_unwound),
                          n_not_unwound);
}

static char *
dup_copy_warning (const CapsymLiveTotals *decoded)
{
  const CapsymPerfTotals *stacks = &decoded->stacks;

  if (decoded->n_without_copy == 0 || stacks->n_cut <= (stacks->n_whole + stacks->n_joined) / 100)
    return NULL;
  return g_strdup_printf (g_dngettext (GETTEXT_PACKAGE,
                                       "%lu sample came too fast for its stack to be copied; it "
                                       "is counted, but its stack may be cut",
                                       "%lu samples came too fast for their stacks to be copied; "
                                       "they are counted, but their stacks may be cut",
                                       decoded->n_without_copy),
                          (gulong)decoded->n_without_copy);
}

static char *
dup_gap_warning (guint64 n_gaps)
{
  return n_gaps > 0
             ? g_strdup (_ ("Code was mapped faster than capsym could record the mappings, so "
                            "samples from those moments have no names; use a larger --buffer-size"))
             : NULL;
}

static char *
dup_processor_warning (const CapsymRingTotals *totals)
{
  if (totals->n_missed_cpus > 0)
    return g_strdup (_ ("A CPU came online and was not sampled; raise “ulimit -l” and “ulimit -n”, "
                        "or record again"));
  if (totals->n_cpu_changes > 0)
    return g_strdup (_ ("A CPU came online, so samples and names may be missing for about 0.1 s"));
  return NULL;
}

static char *
dup_refusal_warning (guint64 n_refused_waits)
{
  if (n_refused_waits == 0)
    return NULL;

  const int scope = (int)capsym_event_read_setting ("yama/ptrace_scope");

  if (scope == 1 || scope == 2)
    return g_strdup_printf (
        _ ("Some waits have durations but no call stacks, because kernel.yama.ptrace_scope is %d; "
           "run as root, or allow it with “sudo sysctl kernel.yama.ptrace_scope=0”"),
        scope);
  return g_strdup (_ ("Some waits have durations but no call stacks, because capsym is not allowed "
                      "to read the process; run as root, with CAP_SYS_PTRACE"));
}

void
capsym_sampling_warnings_add (GPtrArray *warnings, const CapsymRingTotals *totals)
{
  char *const all[] = {
    dup_backlog_warning (totals->n_not_unwound),        dup_copy_warning (&totals->decoded),
    capsym_dup_lost_warning (totals->n_lost),           dup_gap_warning (totals->n_gaps),
    capsym_dup_throttled_warning (totals->n_throttles), dup_processor_warning (totals),
    dup_refusal_warning (totals->n_refused_waits),
  };

  for (gsize i = 0; i < G_N_ELEMENTS (all); i++)
    if (all[i] != NULL)
      g_ptr_array_add (warnings, all[i]);
}
