/* Frames, notes and mountinfo. Whatever opens must bundle, and keep all its stacks in doing so. */
#include "fuzz.h"

#include "capsym.h"
#include "capture/capsym-writer-private.h"
#include "record/merge/capsym-merger-private.h"

static guint64
read_total (CapsymCapture *capture)
{
  g_autoptr (CapsymProfile) profile = capsym_profile_new (capture, NULL, NULL, NULL);
  g_assert_nonnull (profile);

  g_autoptr (GPtrArray) functions = capsym_profile_list_functions (profile);
  g_autoptr (GPtrArray) modules = capsym_profile_list_modules (profile, NULL, NULL);
  for (CapsymFormat format = CAPSYM_FORMAT_FOLDED; format <= CAPSYM_FORMAT_PPROF; format++)
    capsym_profile_export (profile, format, "/dev/null", NULL, NULL);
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

  capsym_merge (&(CapsymMerging){ paths, FALSE, &progress }, merged_fd, "merged", &summary, NULL);
  capsym_bundle_summary_clear (&summary);
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  capsym_autofd int fd = fuzz_open_fd (data, size), out_fd = fuzz_open_fd (NULL, 0);
  g_autoptr (CapsymCapture) capture = capsym_capture_open_fd (fd, "in", NULL, NULL);
  if (capture == NULL)
    return 0;

  g_autoptr (CapsymWriter) writer = capsym_writer_new_for_copy (out_fd, "out", capture, NULL);
  g_autoptr (CapsymSymbolsSource) source = g_object_new (CAPSYM_TYPE_SYMBOLS_SOURCE, "jobs", 1,
                                                         "debuginfod", FALSE, "lines", FALSE, NULL);
  capsym_source_set_writer (CAPSYM_SOURCE (source), writer);
  g_assert_true (capsym_source_supplement (CAPSYM_SOURCE (source), capture, NULL, NULL));

  g_autoptr (CapsymCapture) bundled = capsym_writer_dup_capture (writer, NULL, NULL);
  g_assert_cmpuint (capsym_capture_get_n_damaged_bytes (bundled), ==, 0);
  g_assert_cmpuint (read_total (bundled), ==, read_total (capture));
  merge (fd, out_fd);
  return 0;
}
