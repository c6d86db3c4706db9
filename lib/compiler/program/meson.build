compiler_sources += files(
  'epilogues.c',
  'machine.c',
  'metadata.c',
  'pack.c',
  'plan.c',
  'program.c',
  'time.c',
  'uses.c',
  'write.c',
)
