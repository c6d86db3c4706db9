sources = files(
  'recurrent_test.c',
  'spectrum_test.c',
  'attention.c',
  'normalising.c',
)
