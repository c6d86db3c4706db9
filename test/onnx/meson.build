sources = files(
  'cases_test.c',
  'feedback_test.c',
  'files_test.c',
  'operators_test.c',
  'quantised_test.c',
  'types_test.c',
  'writer.c',
)
