compiler_sources += files(
  'metadata.c',
  'pack.c',
  'plan.c',
  'write.c',
)
