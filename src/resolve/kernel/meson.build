# SPDX-License-Identifier: LGPL-2.1-or-later

lib_sources += files(
  'capsym-bpf.c',
  'capsym-kernel-inputs.c',
  'capsym-kernel-notes.c',
  'capsym-kernel-resolver.c',
  'capsym-kernel-state.c',
  'capsym-kernel-symbol-choice.c',
  'capsym-kernel-watch.c',
  'capsym-kernel.c',
  'capsym-module-watch.c',
  'capsym-running-kernel.c',
)
