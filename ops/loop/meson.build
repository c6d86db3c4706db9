op_sources += files(
  'lines.c',
  'loop.c',
  'strip.c',
)
