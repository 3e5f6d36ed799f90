# SPDX-License-Identifier: LGPL-2.1-or-later

version_parts = meson.project_version().split('.')
library_version = '1.@0@.@1@'.format(version_parts[1], version_parts[2])
version_h = configure_file(
  input: 'capsym-version.h.in',
  output: 'capsym-version.h',
  configuration: {'MAJOR': version_parts[0], 'MINOR': version_parts[1], 'MICRO': version_parts[2]},
  install_dir: get_option('includedir') / api_name,
)
worker_name = 'capsym-worker'
config.set_quoted('WORKER_NAME', worker_name)
config.set10('IS_SANITIZED', get_option('b_sanitize') != 'none')
configure_file(output: 'config.h', configuration: config)
src_inc = include_directories('.')

# Each folder adds to these. A folder includes only the folders before it.
lib_deps = [gio_dep, gio_unix_dep, libelf_dep, libdw_dep, zlib_dep, deflate_dep, iberty_dep, lzma_dep, zstd_dep]
lib_sources = []
lib_generated = [] # apart, since the introspection scanner would take its headers for ours
public_headers = files('capsym.h')
install_headers(public_headers, subdir: api_name)

foreach folder : [
  'base', 'capture', 'process', 'symbols', 'files', 'resolve', 'unwind', 'runtimes', 'perf', 'import', 'record',
  'profile', 'edit', 'export',
]
  folder_headers = []
  subdir(folder)
  install_headers(folder_headers, subdir: api_name / folder)
  public_headers += folder_headers
endforeach

enums = import('gnome').mkenums(
  'capsym-enums',
  sources: public_headers,
  c_template: 'capsym-enums.c.in',
  h_template: 'capsym-enums.h.in',
  install_header: true,
  install_dir: get_option('includedir') / api_name,
)

if get_option('b_sanitize') == 'thread'
  lib_generated += files('../tests/support/tsan-glib.c')
  foreach name : [
    'cond_wait', 'cond_wait_until', 'mutex_lock', 'mutex_unlock', 'once_init_enter', 'once_init_leave',
    'thread_pool_free', 'thread_pool_new', 'thread_pool_push', 'atomic_rc_box_release_full',
    'async_queue_pop', 'async_queue_push', 'async_queue_try_pop', 'task_run_in_thread',
  ]
    lib_deps += declare_dependency(link_args: '-Wl,--wrap=g_' + name)
  endforeach
endif

# The command and the unit tests use private functions, so they link this archive.
libcapsym_static = static_library(
  'capsym-internal',
  lib_sources,
  lib_generated,
  enums,
  include_directories: src_inc,
  dependencies: lib_deps,
  c_pch: 'base/pch/capsym-gio.h',
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
internal_dep = declare_dependency(
  link_with: libcapsym_static,
  sources: enums[1],
  include_directories: src_inc,
  dependencies: lib_deps,
)

libcapsym = shared_library(
  'capsym',
  link_whole: libcapsym_static,
  link_args: '-Wl,--exclude-libs,libiberty.a',
  dependencies: lib_deps,
  version: library_version,
  install: true,
)
libcapsym_dep = declare_dependency(
  link_with: libcapsym,
  sources: enums[1],
  include_directories: src_inc,
  dependencies: gio_dep,
)

import('pkgconfig').generate(
  name: 'capsym',
  filebase: api_name,
  description: 'Records profiles and embeds their symbols in Sysprof captures',
  subdirs: api_name,
  libraries: ['-L${libdir}', '-lcapsym'],
  requires: 'gio-2.0 >= 2.74',
)

# The scanner runs the library, which a cross build cannot as a rule.
introspection = get_option('introspection').disable_auto_if(meson.is_cross_build())
if dependency('gobject-introspection-1.0', required: introspection).found()
  import('gnome').generate_gir(
    libcapsym,
    sources: [public_headers, version_h, enums, lib_sources],
    namespace: 'Capsym',
    nsversion: '1',
    header: 'capsym.h',
    includes: 'Gio-2.0',
    include_directories: src_inc,
    export_packages: api_name,
    extra_args: '--quiet',
    fatal_warnings: get_option('werror'),
    install: true,
  )
endif

# The library looks for it beside itself, so in the build folder it must lie here.
executable(
  worker_name,
  'cli/capsym-worker-tasks.c',
  'cli/worker-main.c',
  dependencies: internal_dep,
  install: true,
  install_dir: module_dir,
)

subdir('cli')
if have_app
  subdir('app')
endif
if sysprof_dep.found()
  subdir('sysprof')
endif
