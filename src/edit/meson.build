lib_sources += files(
  'capsym-event-merger.c',
  'capsym-merge-plan.c',
  'capsym-merge.c',
  'capsym-merger.c',
  'capsym-module-merger.c',
  'capsym-symbol-merger.c',
)

folder_headers = files('capsym-merger.h')
