compiler_sources = files(
)

subdir('ir')
subdir('onnx')
subdir('tflite')
subdir('reference')
subdir('passes')
subdir('quantise')
subdir('lower')
subdir('emit')
