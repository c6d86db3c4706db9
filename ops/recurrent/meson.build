op_sources += files(
  'recurrent.c',
)
