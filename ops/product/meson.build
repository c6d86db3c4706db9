op_sources += files(
  'matmul.c',
)
