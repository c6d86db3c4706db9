compiler_sources += files(
  'c_source.c',
  'metadata.c',
  'pack.c',
  'plan.c',
  'write.c',
)
