sources = files(
  'describe.c',
  'fixture.c',
  'load.c',
  'run.c',
  'state.c',
)
