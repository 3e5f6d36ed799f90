# SPDX-License-Identifier: LGPL-2.1-or-later

lib_sources += files(
  'capsym-bundler.c',
  'capsym-demangle-task.c',
  'capsym-demangle.c',
  'capsym-early-stacks.c',
  'capsym-module-jobs.c',
  'capsym-name-cache.c',
  'capsym-nameless-resolvers.c',
  'capsym-previous-names.c',
  'capsym-previous-resolver.c',
  'capsym-region-locator.c',
  'capsym-sampled-addresses.c',
  'capsym-stack-store.c',
  'capsym-static-functions.c',
  'capsym-table-builder.c',
  'capsym-time-limit.c',
)
subdir('elf')
subdir('embed')
subdir('jit')
subdir('kernel')
