lib_sources += files(
  'capsym-perf-decoder.c',
  'capsym-perf-queue.c',
  'capsym-perf-record.c',
  'capsym-perf-tasks.c',
  'capsym-stack-builder.c',
)

subdir('live')
