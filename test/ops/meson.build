sources = files(
  'conv_test.c',
  'binary_test.c',
  'forced.c',
  'movement_test.c',
  'recurrent_test.c',
  'reduce_test.c',
  'spectrum_test.c',
  'attention.c',
  'normalising.c',
  'tflite_test.c',
  'unary_test.c',
)
