lib_sources += files(
  'capsym-event-attrs.c',
  'capsym-event-kind.c',
  'capsym-fd-limit.c',
  'capsym-perf-events.c',
  'capsym-ring.c',
)
