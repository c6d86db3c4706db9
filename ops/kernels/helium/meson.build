kernel_sources += files(
  'attention_helium.c',
  'conv_helium.c',
  'precise_helium.c',
  'wide_conv_helium.c',
)
