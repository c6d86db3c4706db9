compiler_sources += files(
  'attention.c',
  'conv.c',
  'conv_tuning.c',
  'filters.c',
  'lower.c',
  'norm.c',
  'program.c',
  'recurrent.c',
  'softmax.c',
  'spectrum.c',
)
