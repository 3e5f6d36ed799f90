# SPDX-License-Identifier: LGPL-2.1-or-later

lib_sources += files(
  'capsym-clause.c',
  'capsym-compression.c',
  'capsym-huge-pages.c',
  'capsym-i18n.c',
  'capsym-interner.c',
  'capsym-io.c',
  'capsym-jobs.c',
  'capsym-progress.c',
  'capsym-sort.c',
  'capsym-stream.c',
  'capsym-text.c',
  'capsym-timed-range-map.c',
  'capsym-zstd-converter.c',
)
