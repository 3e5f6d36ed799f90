# SPDX-License-Identifier: LGPL-2.1-or-later

lib_sources += files(
  'capsym-hwpmc-counters.c',
  'capsym-hwpmc-import.c',
  'capsym-hwpmc-log.c',
  'capsym-hwpmc-maps.c',
  'capsym-import-unwind-files.c',
  'capsym-imported-events.c',
  'capsym-perf-command.c',
  'capsym-perf-counters.c',
  'capsym-perf-header.c',
  'capsym-perf-import.c',
  'capsym-perf-off-cpu.c',
  'capsym-perf-open.c',
  'capsym-perf-origin.c',
  'capsym-perf-parts.c',
  'capsym-perf-reader.c',
  'capsym-perf-scan.c',
  'capsym-perf-sorter.c',
  'capsym-perf-stitcher.c',
  'capsym-perf-stream.c',
  'capsym-perf-switches.c',
)
