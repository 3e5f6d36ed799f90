# SPDX-License-Identifier: LGPL-2.1-or-later

# The reference is made from the introspection data.
api_reference = get_option('api-reference').require(
  dependency('gobject-introspection-1.0', required: introspection).found(),
  error_message: 'it needs introspection',
)
gi_docgen = find_program('gi-docgen', native: true, required: api_reference)
if not gi_docgen.found()
  subdir_done()
endif

docgen_config = configure_file(
  input: 'capsym.toml.in',
  output: 'capsym.toml',
  configuration: {'version': meson.project_version()},
)

# Made while installing, so that other builds do not wait for it.
meson.add_install_script(
  'install.sh',
  get_option('datadir') / 'doc' / api_name,
  gi_docgen.full_path(),
  'generate',
  '--quiet',
  '--no-namespace-dir',
  get_option('werror') ? '--fatal-warnings' : [],
  '--config', docgen_config,
  '--content-dir', meson.current_source_dir(),
  meson.project_build_root() / 'src/Capsym-1.gir',
  install_tag: 'doc',
)
