lib_sources += files(
  'capsym-perf-decoder.c',
  'capsym-perf-queue.c',
  'capsym-perf-record.c',
  'capsym-perf-tasks.c',
)

subdir('live')
