kernel_sources += files(
  'asymmetric_neon.c',
  'attention_neon.c',
  'conv_neon.c',
  'precise_neon.c',
  'wide_conv_neon.c',
)
