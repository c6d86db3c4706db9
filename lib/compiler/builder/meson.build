compiler_sources += files(
  'builder.c',
  'model.c',
  'ops.c',
  'options.c',
  'specs.c',
  'state.c',
)
