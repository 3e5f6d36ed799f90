/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Worker processes: what they cannot do, and what their end costs. This program is its own worker.
 */
#include "base/worker/capsym-worker-pool-private.h"
#include "base/worker/capsym-worker-spawn-private.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define INHERITED_FD 77
#define SHORT_LIMIT_NS (20 * CAPSYM_NS_PER_MS)

static gboolean
can_read (const char *path)
{
  char byte;
  return read (open (path, O_RDONLY), &byte, 1) == 1;
}

static gboolean
can_fork (void)
{
  const pid_t pid = fork ();

  if (pid == 0)
    _exit (0);
  return pid > 0;
}

/* Returns whether it did @what. */
static gboolean
attempt (const char *what, pid_t parent)
{
  struct stat status;

  if (g_str_equal (what, "crash"))
    raise (SIGSEGV);
  if (g_str_equal (what, "abort"))
    abort ();
  while (g_str_equal (what, "loop"))
    continue;
  while (g_str_equal (what, "allocate"))
    *(volatile char *)g_malloc (1024 * CAPSYM_MIB) = 1;
  if (g_str_equal (what, "block"))
    return read (CAPSYM_WORKER_FD, &status, 1) > 0;
  if (g_str_equal (what, "babble"))
    return write (CAPSYM_WORKER_FD, memset (&status, 0xff, sizeof status), sizeof status) > 0;

  return g_str_equal (what, "nothing") || (g_str_equal (what, "read") && can_read ("/proc/version"))
         || (g_str_equal (what, "write") && open ("/dev/null", O_WRONLY) >= 0)
         || (g_str_equal (what, "stat") && stat ("/", &status) == 0)
         || (g_str_equal (what, "socket") && socket (AF_UNIX, SOCK_STREAM, 0) >= 0)
         || (g_str_equal (what, "signal") && kill (parent, 0) == 0)
         || (g_str_equal (what, "fork") && can_fork ())
         || (g_str_equal (what, "execute") && execl ("/bin/true", "true", NULL) == 0)
         || (g_str_equal (what, "inherit-fd") && fstat (INHERITED_FD, &status) == 0)
         || (g_str_equal (what, "inherit-variable") && g_getenv ("SECRET") != NULL);
}

static GVariant *
run (CapsymTaskContext *context, CapsymMessage *request)
{
  const char *what;
  pid_t parent;

  g_variant_get (request->value, "(&si)", &what, &parent);
  if (g_str_equal (what, "mistype"))
    return g_variant_new_string ("");
  if (g_str_equal (what, "ask"))
    context->ask (context, g_variant_new_string (""), &(CapsymMessage){ 0 });
  return g_variant_new ("(bi)", attempt (what, parent), getpid ());
}

static const CapsymTask task = { "attempt", "(bi)", run };

static CapsymCall
new_call (const char *what, gint64 limit_ns)
{
  return (CapsymCall){ &task,
                       { g_variant_ref_sink (g_variant_new ("(si)", what, getpid ())) },
                       limit_ns };
}

/* Returns the worker's pid. */
static pid_t
assert_attempt (CapsymWorkerPool *pool, const char *what, gboolean expected)
{
  g_auto (CapsymCall) call = new_call (what, CAPSYM_MIN_WORKER_NS);
  g_autoptr (GError) error = NULL;
  g_autoptr (GVariant) reply = capsym_worker_pool_call (pool, &call, &error);
  gboolean has_done;
  pid_t pid;

  g_assert_no_error (error);
  g_variant_get (reply, "(bi)", &has_done, &pid);
  g_assert_cmpint (has_done, ==, expected);
  g_assert_cmpint (pid, !=, getpid ());
  return pid;
}

static gboolean
skip_if_sanitized (void)
{
  if (IS_SANITIZED)
    g_test_skip ("under a sanitizer, workers have no filter and no limit on memory");
  return IS_SANITIZED;
}

static void
test_forbidden (gconstpointer what)
{
  g_autoptr (CapsymWorkerPool) pool = capsym_worker_pool_new ();

  if (skip_if_sanitized ())
    return;
  g_assert_cmpint (dup2 (STDOUT_FILENO, INHERITED_FD), ==, INHERITED_FD);
  g_setenv ("SECRET", "1", TRUE);
  if (!g_str_equal (what, "execute"))
    g_assert_true (attempt (what, getpid ()));
  assert_attempt (pool, what, FALSE);
}

static void
test_has_no_privilege (void)
{
  g_autoptr (CapsymWorkerPool) pool = capsym_worker_pool_new ();
  g_autofree char *path
      = g_strdup_printf ("/proc/%d/status", assert_attempt (pool, "nothing", TRUE));
  g_autofree char *status = NULL, *id_map = NULL;

  g_assert_true (g_file_get_contents (path, &status, NULL, NULL));
  g_assert_nonnull (strstr (status, "CapPrm:\t0000000000000000\n"));
  g_assert_nonnull (strstr (status, "NoNewPrivs:\t1\n"));
  g_assert_true (g_file_get_contents ("/proc/self/uid_map", &id_map, NULL, NULL));
  if (getuid () == 0 && strstr (id_map, "4294967295") != NULL)
    g_assert_nonnull (strstr (status, "Uid:\t65534\t65534\t65534\t65534\n"));
}

typedef struct
{
  const char *what;
  gint64 limit_ns;
  const char *reason;
} Failure;

static const Failure failures[] = {
  { "crash", CAPSYM_MIN_WORKER_NS, "crashed" },
  { "abort", CAPSYM_MIN_WORKER_NS, "crashed" },
  { "loop", SHORT_LIMIT_NS, "time limit" },
  { "block", SHORT_LIMIT_NS, "time limit" },
  { "allocate", CAPSYM_MIN_WORKER_NS, "out of memory" },
  { "mistype", CAPSYM_MIN_WORKER_NS, "was killed" },
  { "babble", CAPSYM_MIN_WORKER_NS, "was killed" },
  { "ask", CAPSYM_MIN_WORKER_NS, "was killed" },
};

static void
test_failure (gconstpointer data)
{
  const Failure *row = data;
  g_autoptr (CapsymWorkerPool) pool = capsym_worker_pool_new ();
  g_auto (CapsymCall) call = new_call (row->what, row->limit_ns);
  g_autoptr (GError) error = NULL;

  if (g_str_equal (row->what, "allocate") && skip_if_sanitized ())
    return;
  g_assert_null (capsym_worker_pool_call (pool, &call, &error));
  g_assert_nonnull (strstr (error->message, row->reason));
  g_assert_cmpint (waitpid (-1, NULL, WNOHANG), ==, -1);
  assert_attempt (pool, "nothing", TRUE);
}

static void
test_cancelled (void)
{
  g_autoptr (CapsymWorkerPool) pool = capsym_worker_pool_new ();
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  g_auto (CapsymCall) call = new_call ("loop", G_MAXINT64);
  g_autoptr (GError) error = NULL;

  call.cancellable = cancellable;
  g_cancellable_cancel (cancellable);
  g_assert_null (capsym_worker_pool_call (pool, &call, &error));
  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
}

static void
test_signals (void)
{
  g_autoptr (CapsymWorkerPool) pool = capsym_worker_pool_new ();
  const pid_t pid = assert_attempt (pool, "nothing", TRUE);

  signal (SIGCHLD, SIG_IGN);
  kill (pid, SIGINT);
  kill (pid, SIGTERM);
  g_assert_cmpint (assert_attempt (pool, "nothing", TRUE), ==, pid);
  kill (pid, SIGKILL);
  g_assert_cmpint (assert_attempt (pool, "nothing", TRUE), !=, pid);
  signal (SIGCHLD, SIG_DFL);
}

/* The child of this process starts a worker that loops, and dies while it waits for it. */
static void
test_dies_with_its_parent (void)
{
  int status;

  g_assert_no_errno (prctl (PR_SET_CHILD_SUBREAPER, 1));
  if (fork () == 0)
    {
      CapsymWorkerPool *pool = capsym_worker_pool_new ();
      CapsymCall call = new_call ("loop", G_MAXINT64);

      assert_attempt (pool, "nothing", TRUE);
      ualarm (100000, 0);
      capsym_worker_pool_call (pool, &call, NULL);
    }
  g_assert_no_errno (wait (&status));
  g_assert_cmpint (WTERMSIG (status), ==, SIGALRM);
  g_assert_no_errno (wait (&status));
  g_assert_cmpint (WTERMSIG (status), ==, SIGKILL);
}

int
main (int argc, char **argv)
{
  static const char *const forbidden[]
      = { "read", "write",   "stat",       "socket",          "signal",
          "fork", "execute", "inherit-fd", "inherit-variable" };

  if (capsym_worker_is_asked_for (argc, argv))
    capsym_worker_serve (argc, argv, (const CapsymTask *const[]){ &task, NULL });
  capsym_worker_use_own_program ();
  g_test_init (&argc, &argv, NULL);
  for (gsize i = 0; i < G_N_ELEMENTS (failures); i++)
    {
      g_autofree char *path = g_strconcat ("/worker/fails/", failures[i].what, NULL);
      g_test_add_data_func (path, &failures[i], test_failure);
    }
  g_test_add_func ("/worker/cancelled", test_cancelled);
  g_test_add_func ("/worker/dies-with-its-parent", test_dies_with_its_parent);
  g_test_add_func ("/worker/outlives-signals", test_signals);
  g_test_add_func ("/worker/has-no-privilege", test_has_no_privilege);
  for (gsize i = 0; i < G_N_ELEMENTS (forbidden); i++)
    {
      g_autofree char *path = g_strconcat ("/worker/cannot/", forbidden[i], NULL);
      g_test_add_data_func (path, forbidden[i], test_forbidden);
    }
  return g_test_run ();
}
