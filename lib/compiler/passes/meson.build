compiler_sources += files(
  'index_map.c',
  'optimise.c',
)
