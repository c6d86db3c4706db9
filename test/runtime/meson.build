sources = files(
  'describe_test.c',
  'fixture.c',
  'load_test.c',
  'run_test.c',
  'state_test.c',
)
