compiler_sources += files(
  'assemble.c',
  'chunk.c',
  'endless.c',
  'held.c',
  'keeping.c',
  'motion.c',
  'pieces.c',
  'scan.c',
  'sliding.c',
  'time_axis.c',
  'view_scan.c',
)
