op_sources += files(
  'custom.c',
)
