kernel_sources += files(
  'attention_neondot.c',
  'conv_neondot.c',
  'precise_neondot.c',
  'rounding_neondot.c',
)
