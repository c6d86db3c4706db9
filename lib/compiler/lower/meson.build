compiler_sources += files(
  'lower.c',
  'program.c',
)
