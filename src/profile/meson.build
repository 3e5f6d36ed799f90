lib_sources += files(
  'capsym-callgrind.c',
  'capsym-census.c',
  'capsym-combine-sites.c',
  'capsym-entry.c',
  'capsym-export.c',
  'capsym-filter.c',
  'capsym-folded.c',
  'capsym-gmon.c',
  'capsym-interner.c',
  'capsym-lookup.c',
  'capsym-module-info.c',
  'capsym-perf-map-export.c',
  'capsym-profile.c',
  'capsym-shares.c',
  'capsym-sink.c',
  'capsym-stack-order.c',
  'capsym-stack-reader.c',
  'capsym-stacks.c',
  'capsym-svg.c',
  'capsym-tally.c',
  'capsym-tree.c',
)
folder_headers += files(
  'capsym-entry.h',
  'capsym-filter.h',
  'capsym-module-info.h',
  'capsym-profile.h',
)

script = import('fs').read('flame-graph.js').replace('\\', '\\\\').replace('\n', '\\n')
script_config = configuration_data()
script_config.set_quoted('FLAME_GRAPH_SCRIPT', script)
configure_file(output: 'flame-graph-script.h', configuration: script_config)

if has_pprof
  lib_deps += protobuf_dep
  lib_sources += files('capsym-pprof.c')
  lib_generated += custom_target(
    input: 'pprof.proto',
    output: ['pprof.pb-c.c', 'pprof.pb-c.h'],
    command: [protoc, '--proto_path=@CURRENT_SOURCE_DIR@', '--c_out=@OUTDIR@', '@INPUT@'],
  )
endif
