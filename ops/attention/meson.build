op_sources += files(
  'attention.c',
  'heads.c',
  'precise_attention.c',
  'precise_bytes.c',
  'precise_tile.c',
  'wide_attention.c',
)
