# SPDX-License-Identifier: LGPL-2.1-or-later

# Debian has no static JSON-GLib or Zydis, and the others are loaded at run time.
foreach name, dep : {
  'capstone': capstone_dep, 'debuginfod': debuginfod_dep, 'json': json_dep, 'sysprof': sysprof_dep, 'zydis': zydis_dep,
}
  assert(not dep.found(), f'-Dstatic=true needs -D@name@=disabled')
endforeach

# By name, since pkg-config would add libmount, and meson would prefer the shared libraries.
static_libraries = [
  'gio-2.0', 'gobject-2.0', 'gmodule-2.0', 'glib-2.0', 'ffi', 'pcre2-8', 'selinux', 'dw', 'elf', 'bz2', 'lzma', 'z', 'm',
]
foreach name, dep : {'iberty': iberty_dep, 'protobuf-c': protobuf_dep, 'zstd': zstd_dep}
  static_libraries += dep.found() ? name : []
endforeach

static_args = ['-static', '-Wl,--gc-sections']
foreach name : ['dlopen', 'g_get_charset', 'g_get_console_charset']
  static_args += '-Wl,--wrap=' + name
endforeach
foreach name : static_libraries
  static_args += '-l' + name
endforeach

executable(
  'capsym',
  'no-libmount.c',
  'no-loading.c',
  objects: [capsym_exe.extract_all_objects(recursive: false), libcapsym_static.extract_all_objects(recursive: false)],
  link_args: static_args,
)
