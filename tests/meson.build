# SPDX-License-Identifier: LGPL-2.1-or-later

subdir('fuzz')
subdir('unit')

test(
  'suite',
  find_program('run-suite.sh'),
  args: meson.project_build_root(),
  # Meson would have malloc() fill its memory, which the tests of page faults would record.
  env: {'MALLOC_PERTURB_': '0'},
  is_parallel: false,
  timeout: 0,
)

# Debian's libsysprof, as an independent reader and as the benchmark's peer.
stock_sysprof_dep = dependency('sysprof-4', required: false, include_type: 'system')
if stock_sysprof_dep.found()
  executable('stock-sysprof', 'support/stock-sysprof.c', dependencies: stock_sysprof_dep)
endif

if sysprof_dep.found()
  executable('sysprof-profiler', 'support/sysprof-profiler.c', dependencies: libcapsym_sysprof_dep)
endif
