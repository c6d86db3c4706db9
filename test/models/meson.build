sources = files(
  'asvspoof_test.c',
  'few_bits_test.c',
  'onnx_ops_test.c',
  'waveformer_test.c',
  'zoo_auto_test.c',
  'zoo_tflite_test.c',
)
