# SPDX-License-Identifier: LGPL-2.1-or-later

lib_sources += files(
  'capsym-event-merger.c',
  'capsym-kept-code.c',
  'capsym-kept-events.c',
  'capsym-kept-processes.c',
  'capsym-merge-plan.c',
  'capsym-merge.c',
  'capsym-merger.c',
  'capsym-module-merger.c',
  'capsym-sample-trimmer.c',
  'capsym-symbol-merger.c',
  'capsym-trim.c',
  'capsym-trimmer.c',
)

folder_headers = files('capsym-merger.h', 'capsym-trimmer.h')
