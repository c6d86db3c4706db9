op_sources += files(
  'packed_recurrent.c',
  'recurrent.c',
)
