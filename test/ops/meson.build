sources = files(
  'attention_test.c',
  'binary_test.c',
  'conv_test.c',
  'dense_test.c',
  'forced.c',
  'movement_test.c',
  'normalising_test.c',
  'recurrent_test.c',
  'reduce_test.c',
  'spectrum_test.c',
  'tflite_test.c',
  'unary_test.c',
)
