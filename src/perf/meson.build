# SPDX-License-Identifier: LGPL-2.1-or-later

lib_sources += files(
  'capsym-perf-decoder.c',
  'capsym-perf-queue.c',
  'capsym-perf-record.c',
  'capsym-perf-tasks.c',
  'capsym-script-frames.c',
  'capsym-stack-builder.c',
  'capsym-thread-stacks.c',
  'capsym-thread-states.c',
  'capsym-wait-writer.c',
)

subdir('live')
