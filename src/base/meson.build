# SPDX-License-Identifier: LGPL-2.1-or-later

lib_sources += files(
  'capsym-clause.c',
  'capsym-compression.c',
  'capsym-huge-pages.c',
  'capsym-i18n.c',
  'capsym-interner.c',
  'capsym-io.c',
  'capsym-jobs.c',
  'capsym-out-of-memory.c',
  'capsym-owner.c',
  'capsym-progress.c',
  'capsym-sort.c',
  'capsym-stream.c',
  'capsym-text.c',
  'capsym-timed-range-map.c',
  'capsym-zstd-converter.c',
  'worker/capsym-message.c',
  'worker/capsym-sandbox.c',
  'worker/capsym-system-call-filter.c',
  'worker/capsym-worker-pool.c',
  'worker/capsym-worker-serve.c',
  'worker/capsym-worker-spawn.c',
  'worker/capsym-worker.c',
)
lib_deps += dependency('dl')
