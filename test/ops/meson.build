sources = files(
  'conv_test.c',
  'recurrent_test.c',
  'spectrum_test.c',
  'attention.c',
  'normalising.c',
)
