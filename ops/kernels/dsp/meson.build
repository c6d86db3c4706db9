kernel_sources += files(
  'add_dsp.c',
  'attention_dsp.c',
  'conv_dsp.c',
  'conv_finish_dsp.c',
  'depthwise_dsp.c',
  'norm_dsp.c',
  'pool_dsp.c',
  'precise_dsp.c',
  'product_dsp.c',
  'recurrent_dsp.c',
  'tflite_lstm_dsp.c',
  'unpack_dsp.c',
)
