compiler_sources += files(
  'c_source.c',
)
