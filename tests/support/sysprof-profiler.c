/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Records the system with a SysprofLocalProfiler while a command runs, as Sysprof's window does.
 * Once it is sampling, it makes the file `sampling`.
 *
 *   SOURCE=… sysprof-profiler CAPTURE COMMAND…
 *
 * SOURCE is `stock` for whatever sysprof_symbols_source_new() gives, `capsym` for the adapter, or
 * `sysroot=DIR` for the adapter with that property set.
 */
#include "sysprof/capsym-sysprof.h"

#include <locale.h>
#include <stdlib.h>

static SysprofSource *
new_symbols_source (const char *kind)
{
  if (g_str_equal (kind, "stock"))
    return sysprof_symbols_source_new ();

  SysprofSource *source = capsym_sysprof_source_new ();
  if (g_str_has_prefix (kind, "sysroot="))
    g_object_set (capsym_sysprof_source_get_symbols_source (CAPSYM_SYSPROF_SOURCE (source)),
                  "sysroot", kind + strlen ("sysroot="), NULL);
  return source;
}

static void
on_failed (SysprofProfiler *profiler, const GError *error, gpointer user_data)
{
  g_printerr ("The profiler failed: %s\n", error->message);
  exit (EXIT_FAILURE);
}

static void
on_running (SysprofProfiler *profiler, GParamSpec *pspec, gpointer user_data)
{
  if (!g_file_set_contents ("sampling", "", 0, NULL))
    exit (EXIT_FAILURE);
}

int
main (int argc, char **argv)
{
  g_assert_cmpint (argc, >=, 3);
  setlocale (LC_ALL, "");

  g_autoptr (GMainLoop) loop = g_main_loop_new (NULL, FALSE);
  g_autoptr (SysprofProfiler) profiler = sysprof_local_profiler_new ();
  g_autoptr (SysprofCaptureWriter) writer = sysprof_capture_writer_new (argv[1], 0);
  g_autoptr (SysprofSource) sampler = sysprof_perf_source_new ();
  g_autoptr (SysprofSource) symbols = new_symbols_source (g_getenv ("SOURCE"));

  sysprof_profiler_set_writer (profiler, writer);
  sysprof_profiler_set_spawn_cwd (profiler, ".");
  sysprof_profiler_set_spawn (profiler, TRUE);
  sysprof_profiler_set_spawn_inherit_environ (profiler, TRUE);
  sysprof_profiler_set_spawn_argv (profiler, (const char *const *)argv + 2);
  sysprof_profiler_add_source (profiler, sampler);
  sysprof_profiler_add_source (profiler, symbols);
  g_signal_connect (profiler, "failed", G_CALLBACK (on_failed), NULL);
  g_signal_connect (profiler, "notify::is-running", G_CALLBACK (on_running), NULL);
  g_signal_connect_swapped (profiler, "stopped", G_CALLBACK (g_main_loop_quit), loop);

  sysprof_profiler_start (profiler);
  g_main_loop_run (loop);
  return sysprof_capture_writer_flush (writer) ? EXIT_SUCCESS : EXIT_FAILURE;
}
