# SPDX-License-Identifier: LGPL-2.1-or-later

lib_sources += files(
  'capsym-cgroup.c',
  'capsym-cpu-times.c',
  'capsym-gaps.c',
  'capsym-live-processes.c',
  'capsym-map-kind.c',
  'capsym-name-history.c',
  'capsym-proc-text.c',
  'capsym-proc.c',
  'capsym-process-table.c',
  'capsym-process.c',
  'capsym-shared-addresses.c',
)
