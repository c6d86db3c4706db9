compiler_sources += files(
  'builder.c',
  'model.c',
  'ops.c',
  'specs.c',
)
