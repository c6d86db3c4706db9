sources = files(
  'cases_test.c',
  'compile_test.c',
  'emit_c_test.c',
  'cost_test.c',
  'files_test.c',
  'input_test.c',
  'pool_test.c',
  'program.c',
  'run_test.c',
  'signatures_test.c',
  'usage_test.c',
  'validate_test.c',
)
