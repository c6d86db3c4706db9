compiler_sources += files(
  'audio.c',
  'features.c',
  'frames.c',
  'join.c',
)
