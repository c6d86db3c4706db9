compiler_sources += files(
  'calibrate.c',
  'formats.c',
  'intervals.c',
  'ranges.c',
  'trial.c',
  'widen.c',
  'widths.c',
)
