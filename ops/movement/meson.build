op_sources += files(
  'copy.c',
  'gather.c',
  'scatter.c',
)
