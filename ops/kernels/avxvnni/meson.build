kernel_sources += files(
  'attention_avxvnni.c',
  'conv_avxvnni.c',
  'depthwise_avxvnni.c',
  'precise_avxvnni.c',
  'rounding_avxvnni.c',
  'wide_conv_avxvnni.c',
)
