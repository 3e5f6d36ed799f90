# SPDX-License-Identifier: LGPL-2.1-or-later

lib_sources += files(
  'capsym-cpu-list.c',
  'capsym-cpu-rings.c',
  'capsym-event-attrs.c',
  'capsym-event-counts.c',
  'capsym-event-kind.c',
  'capsym-event-open.c',
  'capsym-fd-limit.c',
  'capsym-perf-events.c',
  'capsym-pmu.c',
  'capsym-ring.c',
  'capsym-stack-copies.c',
  'capsym-tracepoint.c',
)
