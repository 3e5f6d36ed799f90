unit_tests = [
  'capture',
  'history',
  'kernel-watch',
  'sampler',
  'store',
  'table',
]

foreach name : unit_tests
  test(name, executable('test-' + name, 'test-@0@.c'.format(name), dependencies: internal_dep), protocol: 'tap')
endforeach
