/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Event names on a processor with two kinds of core, played by a folder in the layout of sysfs. The
 * values are those of Intel's Alder Lake. */
#include "perf/live/capsym-event-kind-private.h"

#include <linux/perf_event.h>

#define CORE_TYPE 4
#define ATOM_TYPE 10
#define CORE_CPU 3
#define ATOM_CPU 16

static const char *const files[][2] = {
  { "cpu_core/type", "4\n" },
  { "cpu_core/cpus", "0-15\n" },
  { "cpu_core/format/event", "config:0-7\n" },
  { "cpu_core/format/umask", "config:8-15\n" },
  { "cpu_core/format/inv", "config:23\n" },
  { "cpu_core/format/ldlat", "config1:0-15\n" },
  { "cpu_core/events/mem-loads", "event=0xcd,umask=0x1,ldlat=3\n" },
  { "cpu_atom/type", "10\n" },
  { "cpu_atom/cpus", "16-23\n" },
  { "cpu_atom/format/event", "config:0-7\n" },
  { "cpu_atom/format/umask", "config:8-15\n" },
  { "cpu_atom/format/ldlat", "config1:0-15\n" },
  { "cpu_atom/events/mem-loads", "event=0xd0,umask=0x5,ldlat=3\n" },

  /* A field in two pieces, as on AMD, and one that the user must give, as on POWER. */
  { "other/type", "11\n" },
  { "other/format/event", "config:0-7,32-35\n" },
  { "other/format/chip", "config2:16-31\n" },
  { "other/events/open", "event=0x1c2,chip=?\n" },
};

static CapsymEventKind *
parse (const char *name, GError **error)
{
  for (gsize i = 0; i < G_N_ELEMENTS (files); i++)
    {
      g_autofree char *path = g_build_filename (g_get_user_data_dir (), files[i][0], NULL);
      g_autofree char *folder = g_path_get_dirname (path);

      g_mkdir_with_parents (folder, 0700);
      g_assert_true (
          g_file_set_contents_full (path, files[i][1], -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    }
  return capsym_event_kind_parse (name, g_get_user_data_dir (), error);
}

static void
assert_code (const char *name, guint cpu, CapsymEventCode expected)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (CapsymEventKind) kind = parse (name, &error);

  g_assert_no_error (error);
  const CapsymEventCode *code = capsym_event_kind_get_code (kind, cpu);
  g_assert_nonnull (code);
  g_assert_cmpuint (code->type, ==, expected.type);
  g_assert_cmpmem (code->config, sizeof code->config, expected.config, sizeof expected.config);
}

static void
test_both_kinds_of_core (void)
{
  assert_code ("instructions", CORE_CPU, (CapsymEventCode){ PERF_TYPE_HARDWARE, { 0x400000001 } });
  assert_code ("instructions", ATOM_CPU, (CapsymEventCode){ PERF_TYPE_HARDWARE, { 0xa00000001 } });
  assert_code ("r01c2", CORE_CPU, (CapsymEventCode){ CORE_TYPE, { 0x1c2 } });
  assert_code ("R01C2", ATOM_CPU, (CapsymEventCode){ ATOM_TYPE, { 0x1c2 } });
  assert_code ("mem-loads", CORE_CPU, (CapsymEventCode){ CORE_TYPE, { 0x1cd, 3 } });
  assert_code ("Mem-Loads:pp", ATOM_CPU, (CapsymEventCode){ ATOM_TYPE, { 0x5d0, 3 } });
  assert_code ("faults", ATOM_CPU, (CapsymEventCode){ PERF_TYPE_SOFTWARE, { 2 } });
}

static void
test_terms (void)
{
  g_autoptr (CapsymEventKind) kind = parse ("cpu_core/mem-loads/upp", NULL);

  g_assert_null (capsym_event_kind_get_code (kind, ATOM_CPU));
  g_assert_true (kind->excludes_kernel && kind->precision == 2);
  assert_code ("cpu_core/mem-loads, ldlat = 30/", 0, (CapsymEventCode){ CORE_TYPE, { 0x1cd, 30 } });
  assert_code ("cpu_core/event=0x3c,inv/", 0, (CapsymEventCode){ CORE_TYPE, { 0x80003c } });
  assert_code ("other/open,chip=2/", 0, (CapsymEventCode){ 11, { 0x1000000c2, 0, 0x20000 } });
}

static void
test_refusals (void)
{
  static const char *const cases[][2] = {
    { "cpu_core/event=256/", "*fits the field event*" },
    { "cpu_atom/inv/", "*no event or field*" },
    { "other/open/", "*other/open,chip=1/*" },
    { "cpu_core//", "*no event*" },
    { "cpu_core/event=1", "*no event*" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GError) error = NULL;

      g_assert_null (parse (cases[i][0], &error));
      g_assert_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT);
      g_assert_true (g_pattern_match_simple (cases[i][1], error->message));
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  g_test_add_func ("/event-kind/both-kinds-of-core", test_both_kinds_of_core);
  g_test_add_func ("/event-kind/terms", test_terms);
  g_test_add_func ("/event-kind/refusals", test_refusals);
  return g_test_run ();
}
