/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* CapsymRecorder and the steps of its sources, through the public API. */
#include "base/capsym-io-private.h"
#include "capsym.h"
#include "capture/capsym-capture-private.h"
#include "capture/capsym-writer-private.h"
#include "record/capsym-session-private.h"

#include "perf-probe.h"

#include <glib/gstdio.h>
#include <sys/resource.h>
#include <sys/wait.h>

#define CAPTURE "c.syscap"

/* What a test source does in a step, in this order. */
typedef enum
{
  FAILS = 1 << 0,
  CANCELS = 1 << 1,
  STOPS = 1 << 2,
  FINISHES = 1 << 3,
  IS_READY = 1 << 4,
  FINISHES_LATER = 1 << 5,
} Actions;

typedef struct
{
  const char *path;
  Actions prepare, start, stop;
  int code; /* in G_IO_ERROR, or -1 for success */
} Script;

G_DECLARE_FINAL_TYPE (TestSource, test_source, TEST, SOURCE, GObject)

struct _TestSource
{
  GObject parent_instance;

  const Script *script;
  CapsymRecorder *recorder;
  GCancellable *cancellable;
  GString *mapped_paths;
  GThread *step_thread;
  gboolean has_finished_later;
};

static gboolean
finish_later (gpointer self)
{
  TEST_SOURCE (self)->has_finished_later = TRUE;
  capsym_source_emit_finished (self);
  return G_SOURCE_REMOVE;
}

static void
act (CapsymSource *source, Actions actions)
{
  TestSource *self = TEST_SOURCE (source);
  g_autoptr (GError) error = g_error_new_literal (G_IO_ERROR, G_IO_ERROR_BROKEN_PIPE, "no device");

  self->step_thread = g_thread_self ();
  if (actions & FAILS)
    capsym_source_emit_failed (source, error);
  if (actions & CANCELS)
    g_cancellable_cancel (self->cancellable);
  if (actions & STOPS)
    capsym_recorder_stop (self->recorder);
  if (actions & FINISHES)
    capsym_source_emit_finished (source);
  if (actions & IS_READY)
    capsym_source_emit_ready (source);
  if (actions & FINISHES_LATER)
    {
      g_autoptr (GSource) idle = g_idle_source_new ();
      g_source_set_callback (idle, finish_later, self, NULL);
      g_source_attach (idle, g_main_context_get_thread_default ());
    }
}

static void
prepare (CapsymSource *source)
{
  act (source, TEST_SOURCE (source)->script->prepare);
}

static void
start (CapsymSource *source)
{
  act (source, TEST_SOURCE (source)->script->start);
}

static void
stop (CapsymSource *source)
{
  act (source, TEST_SOURCE (source)->script->stop);
}

static void
map_added (CapsymSource *source, const CapsymMap *map)
{
  g_assert_cmpuint (map->start, <, map->end);
  g_string_append_printf (TEST_SOURCE (source)->mapped_paths, "%s\n", map->path);
}

static void
test_source_iface_init (CapsymSourceInterface *iface)
{
  iface->prepare = prepare;
  iface->start = start;
  iface->map_added = map_added;
  iface->stop = stop;
}

G_DEFINE_FINAL_TYPE_WITH_CODE (TestSource, test_source, G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (CAPSYM_TYPE_SOURCE, test_source_iface_init))

static void
test_source_init (TestSource *self)
{
}

static void
test_source_class_init (TestSourceClass *klass)
{
}

static const Script well_behaved = { NULL, IS_READY, 0, FINISHES, -1 };

typedef struct
{
  char *folder;
  CapsymRecorder *recorder;
  TestSource *source;
} Fixture;

static void
set_up (Fixture *self, gconstpointer script)
{
  self->folder = g_dir_make_tmp ("capsym-test-XXXXXX", NULL);
  g_assert_no_errno (g_chdir (self->folder));
  self->recorder = capsym_recorder_new (CAPTURE, CAPSYM_OUTPUT_REPLACE);
  self->source = g_object_new (test_source_get_type (), NULL);
  self->source->script = script != NULL ? script : &well_behaved;
  self->source->recorder = self->recorder;
  self->source->cancellable = g_cancellable_new ();
  self->source->mapped_paths = g_string_new (NULL);
  capsym_recorder_add_source (self->recorder, CAPSYM_SOURCE (self->source));
}

static void
tear_down (Fixture *self, gconstpointer script)
{
  g_object_unref (self->recorder);
  g_object_unref (self->source->cancellable);
  g_string_free (self->source->mapped_paths, TRUE);
  g_object_unref (self->source);
  g_remove (CAPTURE);
  g_assert_no_errno (g_chdir ("/"));
  g_assert_no_errno (g_rmdir (self->folder));
  g_free (self->folder);
}

/* Takes @source. */
static void
add_source (CapsymRecorder *recorder, gpointer source)
{
  capsym_recorder_add_source (recorder, source);
  g_object_unref (source);
}

static void
set_shell_command (CapsymRecorder *recorder, const char *script)
{
  g_autoptr (CapsymSpawn) spawn = capsym_spawn_new ((const char *[]){ "sh", "-c", script, NULL });
  capsym_recorder_set_command (recorder, spawn);
}

static int
run_for_exit_code (CapsymRecorder *recorder, const char *script)
{
  g_autoptr (GError) error = NULL;
  int status;

  set_shell_command (recorder, script);
  capsym_recorder_run (recorder, NULL, &error);
  g_assert_no_error (error);
  g_assert_true (capsym_recorder_get_command_status (recorder, &status) && WIFEXITED (status));
  return WEXITSTATUS (status);
}

static const Script scripts[] = {
  { "/recorder/ends/failure-in-prepare", FAILS, 0, 0, G_IO_ERROR_BROKEN_PIPE },
  { "/recorder/ends/failure-in-start", IS_READY, FAILS, 0, G_IO_ERROR_BROKEN_PIPE },
  { "/recorder/ends/failure-in-stop", IS_READY, STOPS, FAILS, G_IO_ERROR_BROKEN_PIPE },
  { "/recorder/ends/failure-then-last-frames", IS_READY, FAILS, FINISHES_LATER,
    G_IO_ERROR_BROKEN_PIPE },
  { "/recorder/ends/cancelled-and-never-ready", CANCELS, 0, FINISHES, G_IO_ERROR_CANCELLED },
  { "/recorder/ends/cancelled-and-never-finished", IS_READY, STOPS, CANCELS, G_IO_ERROR_CANCELLED },
  { "/recorder/ends/stopped-and-never-ready", STOPS, 0, FINISHES, G_IO_ERROR_TIMED_OUT },
  { "/recorder/ends/finished-early", IS_READY, STOPS | FINISHES, 0, -1 },
  { "/recorder/ends/ready-is-not-finished", IS_READY, STOPS, IS_READY | FINISHES_LATER, -1 },
};

static void
test_ends (Fixture *self, gconstpointer data)
{
  const Script *script = data;
  g_autoptr (GError) error = NULL;
  const gboolean is_complete
      = capsym_recorder_run (self->recorder, self->source->cancellable, &error);

  g_assert_cmpint (is_complete, ==, script->code < 0);
  g_assert_cmpint (error != NULL ? error->code : -1, ==, script->code);
  g_assert_cmpint (self->source->has_finished_later, ==, (script->stop & FINISHES_LATER) != 0);
}

static void
keep_result (GObject *recorder, GAsyncResult *result, gpointer place)
{
  *(GAsyncResult **)place = g_object_ref (result);
}

static gboolean
wait_for_result (CapsymRecorder *recorder, GAsyncResult **result, GError **error)
{
  while (*result == NULL)
    g_main_context_iteration (NULL, TRUE);
  return capsym_recorder_run_finish (recorder, *result, error);
}

static void
test_async (Fixture *self, gconstpointer data)
{
  g_autoptr (GAsyncResult) first = NULL;
  g_autoptr (GAsyncResult) second = NULL;
  g_autoptr (GError) error = NULL;

  add_source (self->recorder, capsym_counter_source_new (CAPSYM_COUNTER_MEMORY));
  add_source (self->recorder, capsym_symbols_source_new ());
  capsym_recorder_run_async (self->recorder, NULL, keep_result, &first);
  while (!capsym_recorder_is_recording (self->recorder))
    g_usleep (1000);

  capsym_recorder_run_async (self->recorder, NULL, keep_result, &second);
  g_assert_false (wait_for_result (self->recorder, &second, &error));
  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_CLOSED);

  g_autoptr (CapsymCapture) so_far = capsym_capture_open (CAPTURE, NULL, NULL);
  g_clear_error (&error);
  g_assert_false (capsym_capture_save (so_far, CAPTURE, CAPSYM_OUTPUT_REPLACE, NULL, &error));
  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_BUSY);

  capsym_recorder_stop (self->recorder);
  g_assert_true (wait_for_result (self->recorder, &first, NULL));
  g_assert_cmpstr (capsym_recorder_get_saved_path (self->recorder), ==, CAPTURE);
  g_assert_true (self->source->step_thread != g_thread_self ());

  g_autoptr (CapsymCapture) capture = capsym_capture_open (CAPTURE, NULL, NULL);
  g_assert_true (capsym_capture_has_file (capture, CAPSYM_SYMBOLS_FILE));
  g_assert_true (capsym_capture_save (capture, CAPTURE, CAPSYM_OUTPUT_REPLACE, NULL, NULL));
}

static void
test_async_cancelled (Fixture *self, gconstpointer data)
{
  g_autoptr (GAsyncResult) result = NULL;
  g_autoptr (GError) error = NULL;

  add_source (self->recorder, capsym_symbols_source_new ());
  capsym_recorder_run_async (self->recorder, self->source->cancellable, keep_result, &result);
  while (!capsym_recorder_is_recording (self->recorder))
    g_usleep (1000);
  g_cancellable_cancel (self->source->cancellable);
  g_assert_false (wait_for_result (self->recorder, &result, &error));
  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
  g_assert_cmpstr (capsym_recorder_get_saved_path (self->recorder), ==, CAPTURE);
}

static void
test_maps_of_command (Fixture *self, gconstpointer data)
{
  if (!require_perf_event ())
    return;

  add_source (self->recorder, capsym_sampler_source_new ());
  g_assert_cmpint (run_for_exit_code (self->recorder, "exec sleep 0"), ==, 0);
  g_assert_nonnull (strstr (self->source->mapped_paths->str, "/sleep\n"));
  g_assert_nonnull (strstr (self->source->mapped_paths->str, "[vdso]\n"));
}

static void
test_maps_of_running_process (Fixture *self, gconstpointer data)
{
  add_source (self->recorder, capsym_process_source_new ());
  capsym_recorder_add_pid (self->recorder, getpid ());
  g_assert_cmpint (run_for_exit_code (self->recorder, "exit 3"), ==, 3);
  g_assert_nonnull (strstr (self->source->mapped_paths->str, "/test-recorder\n"));
}

static gpointer
wait_for_gate (gpointer gate)
{
  g_mutex_lock (gate);
  g_mutex_unlock (gate);
  return NULL;
}

static rlim_t
get_fd_limit (void)
{
  struct rlimit limit;
  g_assert_no_errno (getrlimit (RLIMIT_NOFILE, &limit));
  return limit.rlim_cur;
}

static void
test_fd_limit (Fixture *self, gconstpointer data)
{
  GThread *threads[64];
  const rlim_t soft = 128, n_cpus = sysconf (_SC_NPROCESSORS_CONF);
  const rlim_t most = soft + 2 * (G_N_ELEMENTS (threads) + 16) * n_cpus;
  static GMutex gate;
  struct rlimit before;

  g_assert_no_errno (getrlimit (RLIMIT_NOFILE, &before));
  if (before.rlim_max <= most || 3 * n_cpus > soft / 2)
    g_test_skip ("needs a higher hard limit on open files, or fewer processors");
  if (g_test_failed () || !require_perf_event ())
    return;

  g_assert_no_errno (setrlimit (RLIMIT_NOFILE, &(struct rlimit){ soft, before.rlim_max }));
  add_source (self->recorder, capsym_sampler_source_new ());
  g_assert_cmpint (run_for_exit_code (self->recorder, "exit $(ulimit -n)"), ==, soft);
  g_assert_cmpuint (get_fd_limit (), ==, soft);

  g_mutex_lock (&gate);
  for (gsize i = 0; i < G_N_ELEMENTS (threads); i++)
    threads[i] = g_thread_new ("idle", wait_for_gate, &gate);

  /* The second command starts when the limit has already been raised. */
  for (guint round = 0; round < 2; round++)
    {
      g_autoptr (CapsymRecorder) recorder = capsym_recorder_new (CAPTURE, CAPSYM_OUTPUT_REPLACE);
      add_source (recorder, capsym_sampler_source_new ());
      capsym_recorder_add_pid (recorder, getpid ());
      g_assert_cmpint (run_for_exit_code (recorder, "exit $(ulimit -n)"), ==, soft);
      g_assert_true (get_fd_limit () > soft && get_fd_limit () <= most);
    }
  g_mutex_unlock (&gate);
  for (gsize i = 0; i < G_N_ELEMENTS (threads); i++)
    g_thread_join (threads[i]);
  g_assert_no_errno (setrlimit (RLIMIT_NOFILE, &before));
}

static CapsymWriter *
new_writer (void)
{
  capsym_autofd int fd = capsym_open_temporary (NULL);
  return capsym_writer_new_for_fd (fd, "capture", NULL);
}

static void
test_second_supplement (void)
{
  g_autoptr (CapsymWriter) writer = new_writer ();
  g_autoptr (CapsymCapture) capture = capsym_writer_dup_capture (writer, NULL, NULL);
  g_autoptr (CapsymSource) symbols
      = g_object_new (CAPSYM_TYPE_SYMBOLS_SOURCE, "kallsyms", "/nonexistent", NULL);
  g_autoptr (GError) error = NULL;

  capsym_source_set_writer (symbols, writer);
  g_assert_false (capsym_source_supplement (symbols, capture, NULL, NULL));
  g_object_set (symbols, "kallsyms", NULL, NULL);
  g_assert_true (capsym_source_supplement (symbols, capture, NULL, NULL));

  const guint64 size = capsym_writer_get_size (writer);
  g_assert_false (capsym_source_supplement (symbols, capture, NULL, &error));
  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_EXISTS);
  g_assert_cmpuint (capsym_writer_get_size (writer), ==, size);

  g_autoptr (CapsymWriter) other = new_writer ();
  capsym_source_set_writer (symbols, other);
  g_assert_true (capsym_source_supplement (symbols, capture, NULL, NULL));
}

static void
test_session_outlives_writer (void)
{
  g_autoptr (CapsymSession) session = capsym_session_new ();
  g_autofree char *mountinfo = g_strdup_printf ("/proc/%d/mountinfo", getpid ());
  g_autoptr (CapsymWriter) previous = NULL;

  for (guint i = 0; i < 2; i++)
    {
      g_autoptr (CapsymWriter) writer = new_writer ();
      capsym_session_set_writer (session, writer);
      g_assert_true (capsym_session_find (writer) == session);
      g_assert_true (previous == NULL || capsym_session_find (previous) == NULL);
      capsym_session_embed_mountinfo (session, getpid (), capsym_now ());

      g_autoptr (CapsymCapture) capture = capsym_writer_dup_capture (writer, NULL, NULL);
      g_assert_true (capsym_capture_has_file (capture, mountinfo));
      g_set_object (&previous, writer);
    }
}

static void
add (const char *path, const Script *script, void (*test) (Fixture *, gconstpointer))
{
  g_test_add (path, Fixture, script, set_up, test, tear_down);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  for (gsize i = 0; i < G_N_ELEMENTS (scripts); i++)
    add (scripts[i].path, &scripts[i], test_ends);
  add ("/recorder/async/stopped", NULL, test_async);
  add ("/recorder/async/cancelled", NULL, test_async_cancelled);
  add ("/recorder/map-added/command", NULL, test_maps_of_command);
  add ("/recorder/map-added/running-process", NULL, test_maps_of_running_process);
  add ("/recorder/fd-limit-rises-only-as-needed", NULL, test_fd_limit);
  g_test_add_func ("/recorder/a-writer-takes-symbols-once", test_second_supplement);
  g_test_add_func ("/recorder/a-session-outlives-a-writer", test_session_outlives_writer);
  return g_test_run ();
}
