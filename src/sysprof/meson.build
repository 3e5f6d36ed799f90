# SPDX-License-Identifier: LGPL-2.1-or-later

# A library of its own, so that libcapsym does not depend on libsysprof.
libcapsym_sysprof = shared_library(
  'capsym-sysprof',
  'capsym-sysprof-source.c',
  dependencies: [libcapsym_dep, sysprof_dep],
  gnu_symbol_visibility: 'hidden',
  version: library_version,
  install: true,
)
libcapsym_sysprof_dep = declare_dependency(
  link_with: libcapsym_sysprof,
  dependencies: [libcapsym_dep, sysprof_dep],
)
install_headers('capsym-sysprof.h', subdir: api_name)

import('pkgconfig').generate(
  name: 'capsym-sysprof',
  filebase: 'capsym-sysprof-1',
  description: 'capsym\'s symbols source as a source for Sysprof 3',
  subdirs: api_name,
  libraries: ['-L${libdir}', '-lcapsym-sysprof'],
  requires: [api_name, 'sysprof-4'],
)

# Like the command, the module holds its own copy of the library, and so loads under any prefix.
shared_module(
  sysprof_module_name,
  'capsym-sysprof-preload.c',
  enums[1],
  objects: libcapsym_sysprof.extract_all_objects(recursive: false),
  name_prefix: '',
  include_directories: src_inc,
  link_whole: libcapsym_static,
  link_args: '-Wl,--exclude-libs,ALL',
  dependencies: [lib_deps, sysprof_dep, dependency('dl')],
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: module_dir,
)
