compiler_sources += files(
  'attention.c',
  'cells.c',
  'custom.c',
  'elementwise.c',
  'evaluate.c',
  'fourier.c',
  'movement.c',
  'product.c',
  'reference.c',
  'statistics.c',
  'tflite.c',
  'windows.c',
)
