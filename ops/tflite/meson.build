op_sources += files(
  'tflite_binary.c',
  'tflite_lstm.c',
  'tflite_rule.c',
  'tflite_softmax.c',
)
