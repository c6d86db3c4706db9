sources = files(
  'chunks_test.c',
  'describe_test.c',
  'fixture.c',
  'load_test.c',
  'loops_test.c',
  'resample_test.c',
  'run_test.c',
  'stack_test.c',
  'state_test.c',
  'tuning_test.c',
  'updates_test.c',
)
