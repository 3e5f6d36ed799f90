lib_sources += files(
  'capsym-bundler.c',
  'capsym-demangle.c',
  'capsym-earlier-names.c',
  'capsym-module-jobs.c',
  'capsym-region-locator.c',
  'capsym-sampled-addresses.c',
  'capsym-table-builder.c',
  'capsym-time-limit.c',
)
subdir('elf')
subdir('jit')
subdir('kernel')
