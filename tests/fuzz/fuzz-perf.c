/* perf.data files, through the decoder. What is written must be a whole capture. */
#include "fuzz.h"

#include "capture/capsym-capture-private.h"
#include "capture/capsym-writer-private.h"
#include "import/capsym-perf-import-private.h"

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  g_autoptr (CapsymFile) file = fuzz_open_file (data, size);
  capsym_autofd int fd = fuzz_open_fd (NULL, 0);
  const CapsymSymbolOptions options = { 0 };
  CapsymProgress progress = { 0 };

  g_autoptr (CapsymWriter) writer = capsym_perf_import (
      &(CapsymImportRequest){ .file = file, .options = &options, .progress = &progress }, fd, "out",
      NULL);
  if (writer == NULL)
    return 0;

  g_autoptr (CapsymCapture) capture = capsym_writer_dup_capture (writer, NULL, NULL);
  g_assert_cmpuint (capsym_capture_get_n_damaged_bytes (capture)
                        + capture->n_frames[CAPSYM_FRAME_MALFORMED],
                    ==, 0);
  return 0;
}
