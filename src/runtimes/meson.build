lib_sources += files(
  'capsym-launch.c',
  'capsym-litter.c',
  'capsym-runtime-process.c',
  'dotnet/capsym-dotnet.c',
  'jvm/capsym-jvm-agent.c',
  'jvm/capsym-jvm-attach.c',
  'jvm/capsym-jvm-options.c',
  'jvm/capsym-jvm.c',
  'node/capsym-node-launch.c',
  'node/capsym-node.c',
)
if have_jvmti
  subdir('jvm/agent')
endif
