lib_sources += files(
  'capsym-cfi.c',
  'capsym-code.c',
  'capsym-entries.c',
  'capsym-expression.c',
  'capsym-inference.c',
  'capsym-machine.c',
  'capsym-rule-cache.c',
  'capsym-stack-history.c',
  'capsym-step.c',
  'capsym-unwinder.c',
  'capsym-walk.c',
  'capsym-x86.c',
)
