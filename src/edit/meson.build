lib_sources += files(
  'capsym-merge-plan.c',
  'capsym-merger.c',
  'capsym-module-merger.c',
  'capsym-symbol-merger.c',
)
