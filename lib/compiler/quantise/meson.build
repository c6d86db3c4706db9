compiler_sources += files(
  'calibrate.c',
  'factor.c',
  'formats.c',
  'intervals.c',
  'ranges.c',
  'trial.c',
  'weights.c',
  'widen.c',
  'widths.c',
)
