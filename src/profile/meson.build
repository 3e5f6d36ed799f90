lib_sources += files(
  'capsym-combine-frames.c',
  'capsym-entry.c',
  'capsym-filter.c',
  'capsym-lookup.c',
  'capsym-module-info.c',
  'capsym-module-stats.c',
  'capsym-profile.c',
  'capsym-shares.c',
  'capsym-stack-counter.c',
  'capsym-stack-order.c',
  'capsym-stack-reader.c',
  'capsym-stacks.c',
  'capsym-tree.c',
)
folder_headers += files(
  'capsym-entry.h',
  'capsym-filter.h',
  'capsym-module-info.h',
  'capsym-profile.h',
)
