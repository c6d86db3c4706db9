compiler_sources += files(
  'attention.c',
  'lower.c',
  'norm.c',
  'program.c',
  'recurrent.c',
  'softmax.c',
  'spectrum.c',
)
