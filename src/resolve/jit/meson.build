lib_sources += files(
  'capsym-jit-load.c',
  'capsym-jit-resolver.c',
  'capsym-jit-table.c',
  'capsym-jitmap-resolver.c',
)
