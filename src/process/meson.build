lib_sources += files(
  'capsym-gaps.c',
  'capsym-history.c',
  'capsym-live-maps.c',
  'capsym-map-kind.c',
  'capsym-proc-text.c',
  'capsym-proc.c',
  'capsym-process.c',
  'capsym-processes.c',
)
