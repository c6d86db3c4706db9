op_sources += files(
  'spectrum.c',
)
