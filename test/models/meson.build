sources = files(
  'asvspoof.c',
  'waveformer.c',
  'zoo_auto.c',
  'onnx_ops.c',
  'zoo_tflite.c',
)
