# SPDX-License-Identifier: LGPL-2.1-or-later

fuzz_targets = [
  'capture', 'collector', 'elf', 'events', 'excerpts', 'links', 'lists', 'merge', 'perf', 'proc', 'python', 'sframe',
  'symbols', 'trim', 'unpack', 'unwind',
]

foreach name : fuzz_targets
  executable(
    'fuzz-' + name,
    'fuzz-@0@.c'.format(name),
    get_option('fuzz') ? [] : 'replay.c',
    dependencies: internal_dep,
    link_args: get_option('fuzz') ? '-fsanitize=fuzzer' : [],
  )
endforeach
