lib_sources += files(
  'capsym-jit-table.c',
  'capsym-jit.c',
)
