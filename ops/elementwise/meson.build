op_sources += files(
  'add.c',
  'binary.c',
  'convert.c',
  'function.c',
  'gate.c',
  'spline.c',
  'table.c',
  'wide_add.c',
)
