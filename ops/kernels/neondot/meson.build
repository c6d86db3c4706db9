kernel_sources += files(
  'attention_neondot.c',
  'conv_neondot.c',
)
