op_sources += files(
  'add.c',
  'binary.c',
  'convert.c',
  'function.c',
  'gate.c',
  'table.c',
)
