compiler_sources += files(
  'lower.c',
  'program.c',
  'recurrent.c',
  'spectrum.c',
)
