compiler_sources += files(
  'epilogues.c',
  'metadata.c',
  'pack.c',
  'plan.c',
  'program.c',
  'write.c',
)
