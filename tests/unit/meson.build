# SPDX-License-Identifier: LGPL-2.1-or-later

unit_tests = [
  'call-frames',
  'capture',
  'event-kind',
  'head-start',
  'interner',
  'kallsyms',
  'timed-range-map',
  'kernel-watch',
  'margins',
  'recorder',
  'sampler',
  'file-store',
  'sort',
  'stack-store',
  'symbol-table',
  'time-limit',
  'worker',
]

foreach name : unit_tests
  test(name, executable('test-' + name, 'test-@0@.c'.format(name), dependencies: internal_dep), protocol: 'tap')
endforeach
