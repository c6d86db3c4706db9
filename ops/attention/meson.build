op_sources += files(
  'attention.c',
  'heads.c',
  'wide_attention.c',
)
