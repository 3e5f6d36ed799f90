# SPDX-License-Identifier: LGPL-2.1-or-later

lib_sources += files(
  'capsym-excerpt-code.c',
  'capsym-excerpt-source.c',
  'capsym-excerpt.c',
  'capsym-jitmap.c',
  'capsym-kallsyms-read.c',
  'capsym-kallsyms.c',
  'capsym-module.c',
  'capsym-problem.c',
  'capsym-stock-symbols.c',
  'capsym-string-pool.c',
  'capsym-symbol-index-read.c',
  'capsym-symbol-index-write.c',
  'capsym-symbol-index.c',
  'capsym-symbol-table-blob.c',
  'capsym-symbol-table.c',
  'capsym-symbolizer.c',
)

folder_headers = files('capsym-module-kind.h', 'capsym-problem.h')
