lib_sources += files(
  'capsym-join-modules.c',
  'capsym-join.c',
  'capsym-merge-plan.c',
  'capsym-merger.c',
)
