/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Code that loads during a recording, played by files in a folder that stands in for the root. */
#include "capture/capsym-capture-private.h"
#include "capture/capsym-writer-private.h"
#include "resolve/kernel/capsym-kernel-private.h"
#include "resolve/kernel/capsym-kernel-watch-private.h"

#include <elf.h>
#include <glib/gstdio.h>
#include <sys/mman.h>

#define IMAGE "1000 T _text\n1000 T startup\n2000 T _etext\n"
#define EVENTS "sys/kernel/uevent_seqnum"

typedef struct
{
  char *root;
  CapsymWriter *writer;
  CapsymKernelWatch *watch;
} Fixture;

static void
set_bytes (const Fixture *fixture, const char *name, const void *bytes, gssize size)
{
  g_autofree char *path = g_build_filename (fixture->root, name, NULL);
  g_autofree char *folder = g_path_get_dirname (path);

  g_assert_no_errno (g_mkdir_with_parents (folder, 0700));
  g_assert_true (g_file_set_contents (path, bytes, size, NULL));
}

static void
set_file (const Fixture *fixture, const char *name, const char *text)
{
  set_bytes (fixture, name, text, -1);
}

static void
set_build_id (const Fixture *fixture, guint32 id)
{
  const struct
  {
    guint32 name_size, size, type;
    char name[4];
    guint32 id;
  } note = { 4, 4, NT_GNU_BUILD_ID, "GNU", id };
  set_bytes (fixture, "sys/module/old/notes/.note.gnu.build-id", &note, sizeof note);
}

/* The watch looks once now, and with this interval not again until it is finished. */
static void
set_up (Fixture *fixture, gconstpointer data)
{
  capsym_autofd int fd = memfd_create ("capture", MFD_CLOEXEC);

  fixture->root = g_build_filename (g_get_user_cache_dir (), "root", NULL);
  fixture->writer = capsym_writer_new_for_fd (fd, "capture", NULL);
  set_file (fixture, "proc/kallsyms", IMAGE "a000 t old_read\t[old]\n");
  set_file (fixture, "proc/modules", "old 4096 0 - Live 0xa000\n");
  set_file (fixture, EVENTS, "100\n");
  set_build_id (fixture, 1);
  fixture->watch
      = capsym_kernel_watch_new (fixture->writer, fixture->root, 3600 * CAPSYM_NS_PER_SECOND);
  for (gboolean has_looked = FALSE; !has_looked; g_usleep (1000))
    {
      g_autoptr (CapsymCapture) capture = capsym_writer_dup_capture (fixture->writer, NULL, NULL);
      has_looked = capture->origin.reference_address == 0x1000;
    }
}

static void
tear_down (Fixture *fixture, gconstpointer data)
{
  capsym_kernel_watch_free (fixture->watch);
  g_object_unref (fixture->writer);

  g_free (fixture->root);
}

static void
assert_name (const Fixture *fixture, guint64 address, gint64 time, const char *expected)
{
  const GArray *states = capsym_kernel_watch_finish (fixture->watch);
  g_autoptr (CapsymCapture) capture = capsym_writer_dup_capture (fixture->writer, NULL, NULL);
  CapsymKernelInputs inputs = { 0 };
  g_autoptr (CapsymKernel) kernel = capsym_kernel_new_for_host (capture, &inputs, states, TRUE);
  CapsymSpan span = CAPSYM_SPAN_ALL;
  CapsymKernelSymbol symbol = { 0 };

  capsym_kernel_find_symbol (capsym_kernel_locate (kernel, address, time, &span), address, &symbol);
  g_assert_cmpstr (symbol.name, ==, expected);
}

static void
load_beside (const Fixture *fixture, const char *n_events)
{
  set_file (fixture, "proc/kallsyms", IMAGE "a000 t old_read\t[old]\nc000 t new_read\t[new]\n");
  set_file (fixture, "proc/modules", "new 4096 0 - Live 0xc000\nold 4096 0 - Live 0xa000\n");
  set_file (fixture, EVENTS, n_events);
}

static void
test_module_loads (Fixture *fixture, gconstpointer data)
{
  load_beside (fixture, "101\n");
  const gint64 time = capsym_now ();
  assert_name (fixture, 0xc010, time, "new_read");
  assert_name (fixture, 0xa010, time, "old_read");
}

static void
test_module_loads_after_an_unseen_one (Fixture *fixture, gconstpointer data)
{
  load_beside (fixture, "103\n");
  const gint64 time = capsym_now ();
  assert_name (fixture, 0xc010, time, NULL);
  assert_name (fixture, 0xa010, time, "old_read");
  assert_name (fixture, 0xc010, capsym_now (), "new_read");
}

static void
assert_name_before_unloading (const Fixture *fixture, const char *n_events, const char *expected)
{
  const gint64 time = capsym_now ();

  set_file (fixture, "proc/kallsyms", IMAGE);
  set_file (fixture, "proc/modules", "");
  set_file (fixture, EVENTS, n_events);
  assert_name (fixture, 0xa010, time, expected);
  assert_name (fixture, 0xa010, capsym_writer_get_begin_time (fixture->writer), "old_read");
  assert_name (fixture, 0xa010, capsym_now (), NULL);
}

static void
test_module_unloads (Fixture *fixture, gconstpointer data)
{
  assert_name_before_unloading (fixture, "101\n", "old_read");
}

static void
test_module_unloads_before_an_unseen_one (Fixture *fixture, gconstpointer data)
{
  assert_name_before_unloading (fixture, "103\n", NULL);
}

static void
test_module_comes_back (Fixture *fixture, gconstpointer data)
{
  g_autofree char *folder = g_build_filename (fixture->root, "sys/module/old", NULL);
  g_autofree char *aside = g_build_filename (fixture->root, "aside", NULL);

  g_assert_no_errno (g_rename (folder, aside));
  set_build_id (fixture, 1);
  assert_name (fixture, 0xa010, capsym_now (), NULL);
  assert_name (fixture, 0xa010, capsym_now (), "old_read");
}

static void
test_module_is_rebuilt (Fixture *fixture, gconstpointer data)
{
  set_file (fixture, "proc/kallsyms", IMAGE "a000 t rebuilt_read\t[old]\n");
  set_build_id (fixture, 2);
  assert_name (fixture, 0xa010, capsym_writer_get_begin_time (fixture->writer), "old_read");
  assert_name (fixture, 0xa010, capsym_now (), "rebuilt_read");
}

static void
test_unlisted_module_names_nothing (Fixture *fixture, gconstpointer data)
{
  set_file (fixture, "proc/kallsyms", IMAGE "e000 t brief_read\t[brief]\n");
  capsym_kernel_watch_notice (fixture->watch, 0xe010);
  assert_name (fixture, 0xe010, capsym_now (), NULL);
}

static void
test_shared_addresses_are_not_embedded (void)
{
  const CapsymKernelSymbol sampled[] = {
    { 0x300, 0x340, "twice", "a" },       { 0x100, 0x200, "first_build", "a" },
    { 0x300, 0x340, "twice", "a" },       { 0x120, 0x140, "second_build", "a" },
    { 0x180, 0x220, "third_build", "a" }, { 0x220, 0x240, "once", "a" },
  };
  g_autoptr (GArray) symbols = g_array_new (FALSE, FALSE, sizeof (CapsymKernelSymbol));
  g_array_append_vals (symbols, sampled, G_N_ELEMENTS (sampled));
  g_autoptr (GBytes) text = capsym_kallsyms_format (symbols);
  g_autoptr (CapsymKallsyms) kallsyms = capsym_kallsyms_new (text, NULL);

  guint n_functions = 0;

  for (guint i = 0; i < kallsyms->n_lines; i++)
    n_functions += capsym_kallsyms_get_function (kallsyms, i).name != NULL;
  g_assert_cmpuint (n_functions, ==, 2);
  for (guint64 address = 0x100; address < 0x220; address++)
    g_assert_null (capsym_kallsyms_find_function (kallsyms, address).name);
  g_assert_cmpstr (capsym_kallsyms_find_function (kallsyms, 0x23f).name, ==, "once");
  g_assert_null (capsym_kallsyms_find_function (kallsyms, 0x240).name);
  g_assert_cmpstr (capsym_kallsyms_find_function (kallsyms, 0x33f).name, ==, "twice");
  g_assert_null (capsym_kallsyms_find_function (kallsyms, 0x340).name);
}

static void
test_module_replaces_another (Fixture *fixture, gconstpointer data)
{
  set_file (fixture, "proc/kallsyms", IMAGE "a000 t new_read\t[new]\n");
  set_file (fixture, "proc/modules", "new 4096 0 - Live 0xa000\n");
  assert_name (fixture, 0xa010, capsym_now (), NULL);
  assert_name (fixture, 0xa010, capsym_now (), "new_read");
}

static void
test_unknown_address_reads_again (Fixture *fixture, gconstpointer data)
{
  set_file (fixture, "proc/kallsyms", IMAGE "e000 t bpf_prog_late\t[bpf]\n");
  capsym_kernel_watch_notice (fixture->watch, 0xe010);
  assert_name (fixture, 0xe010, capsym_now (), "bpf_prog_late");
}

static void
test_known_addresses_read_nothing (Fixture *fixture, gconstpointer data)
{
  set_file (fixture, "proc/kallsyms", IMAGE "e000 t bpf_prog_late\t[bpf]\n");
  capsym_kernel_watch_add_known (fixture->watch, 0xe000, 0x100);
  capsym_kernel_watch_notice (fixture->watch, 0x1010);
  capsym_kernel_watch_notice (fixture->watch, 0xaff0);
  capsym_kernel_watch_notice (fixture->watch, 0xe010);
  g_assert_cmpuint (capsym_kernel_watch_finish (fixture->watch)->len, ==, 1);
}

static void
test_same_list_is_kept_once (Fixture *fixture, gconstpointer data)
{
  capsym_kernel_watch_notice (fixture->watch, 0xe010);
  g_assert_cmpuint (capsym_kernel_watch_finish (fixture->watch)->len, ==, 1);
}

static void
test_size_stops_at_the_next_module (Fixture *fixture, gconstpointer data)
{
  set_file (fixture, "proc/kallsyms", IMAGE "9000 t new_read\t[new]\na000 t old_read\t[old]\n");
  set_file (fixture, "proc/modules", "new 16384 0 - Live 0x9000\nold 4096 0 - Live 0xa000\n");
  capsym_kernel_watch_finish (fixture->watch);
  assert_name (fixture, 0x9010, capsym_now (), "new_read");
  assert_name (fixture, 0xa010, capsym_now (), "old_read");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  g_test_add ("/kernel-watch/module-loads", Fixture, NULL, set_up, test_module_loads, tear_down);
  g_test_add ("/kernel-watch/module-replaces-another", Fixture, NULL, set_up,
              test_module_replaces_another, tear_down);
  g_test_add ("/kernel-watch/unknown-address-reads-again", Fixture, NULL, set_up,
              test_unknown_address_reads_again, tear_down);
  g_test_add ("/kernel-watch/known-addresses-read-nothing", Fixture, NULL, set_up,
              test_known_addresses_read_nothing, tear_down);
  g_test_add ("/kernel-watch/same-list-is-kept-once", Fixture, NULL, set_up,
              test_same_list_is_kept_once, tear_down);
  g_test_add ("/kernel-watch/size-stops-at-the-next-module", Fixture, NULL, set_up,
              test_size_stops_at_the_next_module, tear_down);
  g_test_add ("/kernel-watch/module-loads-after-an-unseen-one", Fixture, NULL, set_up,
              test_module_loads_after_an_unseen_one, tear_down);
  g_test_add ("/kernel-watch/module-unloads", Fixture, NULL, set_up, test_module_unloads,
              tear_down);
  g_test_add ("/kernel-watch/module-unloads-before-an-unseen-one", Fixture, NULL, set_up,
              test_module_unloads_before_an_unseen_one, tear_down);
  g_test_add ("/kernel-watch/module-comes-back", Fixture, NULL, set_up, test_module_comes_back,
              tear_down);
  g_test_add ("/kernel-watch/module-is-rebuilt", Fixture, NULL, set_up, test_module_is_rebuilt,
              tear_down);
  g_test_add ("/kernel-watch/unlisted-module-names-nothing", Fixture, NULL, set_up,
              test_unlisted_module_names_nothing, tear_down);
  g_test_add_func ("/kernel-watch/shared-addresses-are-not-embedded",
                   test_shared_addresses_are_not_embedded);
  return g_test_run ();
}
