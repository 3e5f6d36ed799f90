lib_sources += files(
  'capsym-import-unwind-files.c',
  'capsym-perf-header.c',
  'capsym-perf-import.c',
  'capsym-perf-open.c',
  'capsym-perf-origin.c',
  'capsym-perf-scan.c',
  'capsym-perf-stream.c',
)
