/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Frames, notes and mountinfo. Whatever opens must bundle, and keep all its stacks in doing so. */
#include "fuzz.h"

#include "capsym.h"
#include "capture/capsym-capture-private.h"
#include "capture/capsym-writer-private.h"
#include "edit/capsym-merge-private.h"

/* What is done with a capture: an export in each format, and these. */
enum
{
  USE_LOOKUP = CAPSYM_FORMAT_FIREFOX + 1,
  USE_TIMES,
  USE_MERGE,
  N_USES
};

static void
export_and_remove (CapsymProfile *profile, CapsymFormat format)
{
  g_autofree char *folder = g_dir_make_tmp ("capsym-fuzz-XXXXXX", NULL);
  g_assert_true (capsym_profile_export (profile, format, folder, NULL, NULL));

  g_autoptr (GDir) files = g_dir_open (folder, 0, NULL);
  for (const char *name; (name = g_dir_read_name (files)) != NULL;)
    {
      g_autofree char *path = g_build_filename (folder, name, NULL);
      g_assert_no_errno (unlink (path));
    }
  g_assert_no_errno (rmdir (folder));
}

static void
read_times (CapsymProfile *profile)
{
  g_autoptr (GPtrArray) slices = capsym_profile_list_slices (profile, 0, NULL, NULL);
  g_autoptr (GPtrArray) series = capsym_profile_list_mark_series (profile, NULL, NULL);
  g_autoptr (CapsymTimeline) timeline = capsym_profile_read_timeline (profile, NULL, NULL);
  g_autoptr (CapsymFilter) filter = capsym_filter_new ();

  for (guint i = 0; i < capsym_timeline_get_n_threads (timeline); i++)
    g_array_unref (capsym_timeline_list_rates (timeline, i, i % 3, 0, 1000, 10));
  if (series->len > 0)
    capsym_filter_set_mark (
        filter, capsym_mark_get_name (capsym_mark_series_get_longest (series->pdata[0])), 2);
  g_assert_true (capsym_profile_keep_samples (profile, NULL, NULL));

  g_autoptr (CapsymProfile) inside = capsym_profile_refilter (profile, filter, NULL);

  if (inside != NULL)
    g_assert_true (capsym_profile_read_tree (inside, "*", 1, NULL, NULL)
                   || capsym_profile_get_stack_end_total (inside, CAPSYM_STACK_END_WHOLE) == 0);
}

/* Each input gets one use only, so that many more of them are tried. */
static guint64
read_total (CapsymCapture *capture, guint use)
{
  g_autoptr (CapsymProfile) profile = capsym_profile_new (capture, NULL, NULL, NULL);
  g_assert_nonnull (profile);

  if (use < CAPSYM_FORMAT_GMON || use == CAPSYM_FORMAT_FIREFOX)
    capsym_profile_export (profile, use, "/dev/null", NULL, NULL);
  else if (use <= CAPSYM_FORMAT_PERF_MAP)
    export_and_remove (profile, use);
  else if (use == USE_TIMES)
    read_times (profile);
  else if (use == USE_LOOKUP)
    {
      g_ptr_array_unref (capsym_profile_list_modules (profile, NULL, NULL));
      g_ptr_array_unref (capsym_profile_lookup (profile, 7, 0x1010, -1));
    }
  return capsym_profile_get_node_total (profile, 0);
}

/* It may be refused, as when kernel names clash. */
static void
merge (int fd, int other_fd)
{
  g_autofree char *path = g_strdup_printf ("/proc/self/fd/%d", fd);
  g_autofree char *other_path = g_strdup_printf ("/proc/self/fd/%d", other_fd);
  const char *const paths[] = { path, other_path, NULL };
  capsym_autofd int merged_fd = fuzz_open_fd (NULL, 0);
  CapsymProgress progress = { 0 };
  CapsymBundleSummary summary = { 0 };

  capsym_merge (&(CapsymMergeRequest){ paths, FALSE, &progress }, merged_fd, "merged", &summary,
                NULL);
  capsym_bundle_summary_clear (&summary);
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  capsym_autofd int fd = fuzz_open_fd (data, size), out_fd = fuzz_open_fd (NULL, 0);
  g_autofree char *path = g_strdup_printf ("/proc/self/fd/%d", fd);
  g_autoptr (CapsymCapture) capture = capsym_capture_begin_opening (path, NULL, NULL);
  if (capture == NULL)
    return 0;

  g_autoptr (CapsymWriter) writer
      = capsym_writer_new_for_copy (out_fd, "out", capture, NULL, NULL, NULL);
  g_autoptr (CapsymSymbolsSource) source = g_object_new (CAPSYM_TYPE_SYMBOLS_SOURCE, "jobs", 1,
                                                         "debuginfod", FALSE, "lines", FALSE, NULL);
  capsym_source_set_writer (CAPSYM_SOURCE (source), writer);
  g_assert_true (capsym_source_supplement (CAPSYM_SOURCE (source), capture, NULL, NULL));

  g_autoptr (CapsymCapture) bundled = capsym_writer_dup_capture (writer, NULL, NULL);
  g_assert_cmpuint (capsym_capture_get_n_damaged_bytes (bundled), ==, 0);

  g_autoptr (GBytes) bytes = g_bytes_new_static (data, size);
  const guint use = g_bytes_hash (bytes) % N_USES;
  g_assert_cmpuint (read_total (bundled, use), ==, read_total (capture, use));
  if (use == USE_MERGE)
    merge (fd, out_fd);
  return 0;
}
