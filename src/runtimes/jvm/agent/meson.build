# SPDX-License-Identifier: LGPL-2.1-or-later

agent = shared_module(
  'capsym-agent',
  files('capsym-agent-buffer.c', 'capsym-agent-methods.c', 'capsym-agent.c'),
  include_directories: src_inc,
  c_args: jvmti_args + ['-fno-sanitize=all', '-fno-stack-protector', '-U_FORTIFY_SOURCE', '-g0'],
  gnu_symbol_visibility: 'hidden',
  override_options: ['b_sanitize=none', 'b_coverage=false'],
)

# The library carries the agent, since a JVM in a container could not see an installed one.
lib_generated += import('gnome').compile_resources(
  'capsym-agent-resource',
  'capsym-agent.gresource.xml',
  c_name: 'capsym_agent',
  dependencies: custom_target(input: agent, output: 'capsym-agent.so', command: ['cp', '@INPUT@', '@OUTPUT@']),
  source_dir: meson.current_build_dir(),
)
