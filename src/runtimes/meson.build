# SPDX-License-Identifier: LGPL-2.1-or-later

lib_sources += files(
  'capsym-interpreters.c',
  'capsym-launch.c',
  'capsym-litter.c',
  'capsym-remote-memory.c',
  'capsym-runtime-process.c',
  'dotnet/capsym-dotnet.c',
  'jvm/capsym-jvm-agent.c',
  'jvm/capsym-jvm-attach.c',
  'jvm/capsym-jvm-options.c',
  'jvm/capsym-jvm.c',
  'node/capsym-node-launch.c',
  'node/capsym-node.c',
  'python/capsym-python-code.c',
  'python/capsym-python-layout.c',
  'python/capsym-python-stack.c',
  'python/capsym-python-string.c',
  'python/capsym-python.c',
)
if have_jvmti
  subdir('jvm/agent')
endif
