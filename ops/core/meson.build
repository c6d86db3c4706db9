op_sources += files(
  'backend.c',
  'blocks.c',
  'op.c',
  'walk.c',
  'words.c',
)
