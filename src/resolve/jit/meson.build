# SPDX-License-Identifier: LGPL-2.1-or-later

lib_sources += files(
  'capsym-jit-load.c',
  'capsym-jit-name.c',
  'capsym-jit-resolver.c',
  'capsym-jit-table.c',
  'capsym-jitdump-lines.c',
  'capsym-jitdump-read.c',
  'capsym-jitdump.c',
  'capsym-jitmap-resolver.c',
  'capsym-perf-map-read.c',
  'capsym-v8-scripts.c',
)
