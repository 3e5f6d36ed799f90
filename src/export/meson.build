# SPDX-License-Identifier: LGPL-2.1-or-later

lib_sources += files(
  'capsym-callgrind.c',
  'capsym-diff-svg.c',
  'capsym-export-events.c',
  'capsym-export-file.c',
  'capsym-export.c',
  'capsym-firefox-tables.c',
  'capsym-firefox-threads.c',
  'capsym-firefox.c',
  'capsym-flame-graph.c',
  'capsym-folded.c',
  'capsym-gmon.c',
  'capsym-json-stream.c',
  'capsym-map-index.c',
  'capsym-perf-map.c',
  'capsym-svg.c',
)

script = import('fs').read('flame-graph.js').replace('\\', '\\\\').replace('\n', '\\n')
script_config = configuration_data()
script_config.set_quoted('FLAME_GRAPH_SCRIPT', script)
configure_file(output: 'flame-graph-script.h', configuration: script_config)

if has_pprof
  lib_deps += protobuf_dep
  lib_sources += files('capsym-map-index.c', 'capsym-pprof.c')
  lib_generated += custom_target(
    input: 'pprof.proto',
    output: ['pprof.pb-c.c', 'pprof.pb-c.h'],
    command: [protoc, '--proto_path=@CURRENT_SOURCE_DIR@', '--c_out=@OUTDIR@', '@INPUT@'],
  )
endif
