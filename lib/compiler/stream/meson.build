compiler_sources += files(
  'chunk.c',
  'endless.c',
  'held.c',
  'motion.c',
  'pieces.c',
  'sliding.c',
  'scan.c',
  'view_scan.c',
)
