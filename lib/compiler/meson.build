compiler_sources = files(
  'compile.c',
  'frontend.c',
  'import.c',
  'inputs.c',
  'known_answer.c',
  'port_types.c',
  'ranges_file.c',
  'refusals.c',
  'runner.c',
  'samples.c',
  'work.c',
  'target.c',
)

subdir('ir')
subdir('onnx')
subdir('tflite')
subdir('join')
subdir('reference')
subdir('passes')
subdir('quantise')
subdir('lower')
subdir('program')
subdir('schedule')
subdir('emit')
subdir('firmware')
subdir('builder')
