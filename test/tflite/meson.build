sources = files(
  'files_test.c',
  'operators_test.c',
)
