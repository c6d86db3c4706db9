compiler_sources += files(
  'build_arithmetic.c',
  'build_move.c',
  'build_product.c',
  'build_window.c',
  'finish.c',
  'format.c',
  'graph.c',
  'make.c',
  'rewrite.c',
  'shape.c',
  'spectrum.c',
  'traits.c',
)
