op_sources += files(
  'attention.c',
  'heads.c',
  'precise_attention.c',
  'wide_attention.c',
)
