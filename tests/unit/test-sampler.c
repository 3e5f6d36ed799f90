/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The sampler in states that a recorder cannot be put into at will. */
#include "base/capsym-io-private.h"
#include "capsym.h"
#include "capture/capsym-capture-private.h"
#include "capture/capsym-writer-private.h"
#include "process/capsym-process-table-private.h"

#include "perf-probe.h"

#define FREQUENCY 2000
#define STACK_SIZE 60000

static void
on_warning (CapsymSource *source, const char *message, gpointer warnings)
{
  g_string_append_printf (warnings, "%s\n", message);
}

static void
on_failed (CapsymSource *source, const GError *error)
{
  g_assert_no_error (error);
}

static void
burn (gint64 duration_ns)
{
  const gint64 end = capsym_clock_ns (CLOCK_THREAD_CPUTIME_ID) + duration_ns;
  volatile char room[STACK_SIZE];

  /* The kernel stops copying at a page that has never been touched. */
  for (gsize i = 0; i < STACK_SIZE; i++)
    room[i] = 0;
  while (capsym_clock_ns (CLOCK_THREAD_CPUTIME_ID) < end)
    for (int i = 0; i < 100000; i++)
      room[0]++;
}

/* Decoding stalls because the writer is held. */
static void
test_stalled (void)
{
  capsym_autofd int fd = capsym_open_temporary (NULL);
  g_autoptr (CapsymWriter) writer = capsym_writer_new_for_fd (fd, "capture", NULL);
  g_autoptr (CapsymSource) sampler = CAPSYM_SOURCE (capsym_sampler_source_new ());
  g_autoptr (GString) warnings = g_string_new (NULL);
  const guint64 n_fitting = CAPSYM_MAX_BACKLOG_BYTES / STACK_SIZE;

  g_object_set (sampler, "unwind", CAPSYM_UNWIND_DWARF, "stack-size", STACK_SIZE, "frequency",
                FREQUENCY, NULL);
  g_signal_connect (sampler, "warning", G_CALLBACK (on_warning), warnings);
  g_signal_connect (sampler, "failed", G_CALLBACK (on_failed), NULL);
  capsym_source_set_writer (sampler, writer);
  capsym_source_add_pid (sampler, getpid ());
  if (!require_perf_event ())
    return;

  capsym_source_prepare (sampler);
  capsym_source_start (sampler);
  g_main_context_iteration (NULL, FALSE);
  capsym_writer_begin_frame (writer, CAPSYM_FRAME_TIMESTAMP, capsym_now (), -1, -1, 0);
  burn (2 * n_fitting * CAPSYM_NS_PER_SECOND / FREQUENCY);
  capsym_writer_end_frame (writer);
  capsym_source_stop (sampler);

  /* A busy machine may have kept the ring's reader waiting too. */
  if (capsym_writer_get_n_samples (writer) < n_fitting * 5 / 4
      && strstr (warnings->str, "lost") != NULL)
    g_test_skip ("needs a larger sample buffer than this user may have");
  else
    g_assert_nonnull (strstr (
        warnings->str, "stacks were taken from frame pointers because unwinding fell behind"));
}

/* As when a process forks and exits while /proc is being listed. */
static void
test_missed (void)
{
  capsym_autofd int fd = capsym_open_temporary (NULL);
  g_autoptr (CapsymWriter) writer = capsym_writer_new_for_fd (fd, "capture", NULL);
  g_autoptr (CapsymSource) sampler = CAPSYM_SOURCE (capsym_sampler_source_new ());
  g_autoptr (CapsymSource) processes = CAPSYM_SOURCE (capsym_process_source_new ());

  g_signal_connect (sampler, "failed", G_CALLBACK (on_failed), NULL);
  capsym_source_set_writer (sampler, writer);
  capsym_source_set_writer (processes, writer);
  capsym_source_add_pid (sampler, getpid ());
  capsym_source_add_pid (processes, G_MAXINT32);
  if (!require_perf_event ())
    return;

  capsym_source_prepare (sampler);
  capsym_source_start (processes);
  capsym_source_start (sampler);
  burn (100 * CAPSYM_NS_PER_MS);
  capsym_source_stop (sampler);

  g_autoptr (CapsymCapture) capture = capsym_writer_dup_capture (writer, NULL, NULL);
  g_autoptr (CapsymProcessTable) seen = capsym_process_table_new (capture);
  const CapsymMap *map
      = capsym_process_find_map (capsym_process_table_find (seen, getpid (), capsym_now ()),
                                 (guintptr)burn, capsym_now (), &CAPSYM_SPAN_ALL);
  g_assert_true (map != NULL && g_str_has_suffix (map->path, "/test-sampler"));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/sampler/stalled-samples-keep-their-chains", test_stalled);
  g_test_add_func ("/sampler/a-process-that-was-missed-is-described", test_missed);
  return g_test_run ();
}
