# SPDX-License-Identifier: LGPL-2.1-or-later

project(
  'capsym',
  'c',
  version: '0.2.0',
  license: 'LGPL-2.1-or-later',
  meson_version: '>= 1.0.0',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'],
)

api_name = 'capsym-1'
cc = meson.get_compiler('c')

gio_dep = dependency('gio-2.0', version: '>= 2.74')
gio_unix_dep = dependency('gio-unix-2.0')
libelf_dep = dependency('libelf', version: '>= 0.188')
libdw_dep = dependency('libdw', version: '>= 0.188')
zlib_dep = dependency('zlib')
iberty_dep = cc.find_library(
  'iberty',
  has_headers: 'libiberty/demangle.h',
  required: get_option('demangle'),
)
# Loaded only when it is needed: with libcurl behind it, it would slow every start.
debuginfod_dep = dependency('libdebuginfod', required: get_option('debuginfod'))
# Loaded only when it is needed too, so the build takes its headers alone.
capstone_dep = dependency('capstone', required: get_option('capstone'), include_type: 'system')
zydis_dep = cc.find_library('Zydis', has_headers: 'Zydis/Disassembler.h', required: get_option('zydis'))
json_dep = dependency('json-glib-1.0', required: get_option('json'))
lzma_dep = dependency('liblzma', required: get_option('xz'))
sysprof_dep = dependency('sysprof-4', required: get_option('sysprof'), include_type: 'system')
protobuf_dep = dependency('libprotobuf-c', required: get_option('pprof'))
protoc = find_program('protoc-c', required: get_option('pprof'))
has_pprof = protobuf_dep.found() and protoc.found()
deflate_dep = dependency('libdeflate', required: get_option('libdeflate'))
zstd_dep = dependency('libzstd', required: get_option('zstd'))
gtk_dep = dependency('gtk4', version: '>= 4.8', required: get_option('app'), include_type: 'system')
adwaita_dep = dependency(
  'libadwaita-1',
  version: '>= 1.2',
  required: get_option('app'),
  include_type: 'system',
)

# The app's desktop file and metainfo are made by msgfmt.
have_app = gtk_dep.found() and adwaita_dep.found()
have_app = have_app and find_program('msgfmt', required: get_option('app')).found()

# Newer versions then do not warn of what they deprecate, which the app needs on the oldest.
adwaita_dep = declare_dependency(
  dependencies: adwaita_dep,
  compile_args: ['-DADW_VERSION_MIN_REQUIRED=ADW_VERSION_1_2', '-DADW_VERSION_MAX_ALLOWED=ADW_VERSION_1_2'],
)

# The agent needs only headers, which are the same for every machine. They lie beside a JDK's bin/.
javac = find_program('javac', native: true, required: get_option('jvmti'))
jvmti_args = []
if javac.found()
  jdk_bin = import('fs').parent(run_command('realpath', javac.full_path(), check: true).stdout().strip())
  jvmti_args = ['-isystem', jdk_bin / '../include', '-isystem', jdk_bin / '../include/linux']
endif
have_jvmti = javac.found() and cc.has_header('jvmticmlr.h', prefix: '#include <jvmti.h>', args: jvmti_args,
  required: get_option('jvmti'))

module_dir = get_option('prefix') / get_option('libdir') / 'capsym'
sysprof_module_name = 'capsym-sysprof-preload'
system_helper = 'capsym-system-helper'
system_helper_dir = get_option('prefix') / get_option('libexecdir')

config = configuration_data()
config.set_quoted('PACKAGE_VERSION', meson.project_version())
config.set_quoted('GETTEXT_PACKAGE', 'capsym')
config.set_quoted('LOCALEDIR', get_option('prefix') / get_option('localedir'))
config.set_quoted('MODULE_DIR', module_dir)
config.set_quoted('SYSPROF_MODULE', sysprof_module_name + '.so')
config.set_quoted('SYSTEM_HELPER', system_helper)
config.set_quoted('SYSTEM_HELPER_DIR', system_helper_dir)
config.set10('HAVE_CAPSTONE', capstone_dep.found())
config.set10('HAVE_DEBUGINFOD', debuginfod_dep.found())
config.set10('HAVE_DEMANGLE', iberty_dep.found())
config.set10('HAVE_JSON', json_dep.found())
config.set10('HAVE_JVMTI', have_jvmti)
config.set10('HAVE_LIBDEFLATE', deflate_dep.found())
config.set10('HAVE_SYSPROF', sysprof_dep.found())
config.set10('HAVE_PPROF', has_pprof)
config.set10('HAVE_XZ', lzma_dep.found())
config.set10('HAVE_ZSTD', zstd_dep.found())
config.set10('HAVE_ZYDIS', zydis_dep.found())

add_project_arguments(
  '-D_GNU_SOURCE',
  '-D_FILE_OFFSET_BITS=64',
  '-DG_LOG_DOMAIN="Capsym"',
  '-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_74',
  '-DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_74',
  cc.get_supported_arguments(
    '-fno-omit-frame-pointer',
    # gcc clears and copies structs with `rep` instructions, which are slow to start on AMD's processors.
    '-mstringop-strategy=libcall',
    '-Wformat=2',
    '-Wmissing-prototypes',
    '-Wno-missing-field-initializers',
    '-Wno-unused-parameter',
    '-Wshadow',
    '-Wstrict-prototypes',
    '-Wundef',
    '-Wvla',
    '-Wwrite-strings',
  ),
  language: 'c',
)

subdir('src')
subdir('data')
subdir('po')
subdir('docs/api')
if get_option('static')
  subdir('packaging/static')
endif
if get_option('tests').allowed()
  subdir('tests')
endif
