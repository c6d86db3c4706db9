subdir('firmware')
subdir('keywords')
if bare_metal
  subdir_done()
endif

pipeline_example = executable('pipeline', 'pipeline.c',
  include_directories: public_includes,
  link_with: [compiler, runtime],
  dependencies: libm,
)

test('pipeline example', pipeline_example,
  args: files(
    '../graphs/asvspoof/asvspoof_backend.onnx',
    '../graphs/asvspoof/asvspoof_backend.tranges',
    '../graphs/asvspoof/examples/synthetic_voice.wav',
  ),
  timeout: 120,
)

classify_example = executable('classify', 'classify.c',
  include_directories: public_includes,
  link_with: runtime,
)

monitor_example = executable('monitor', 'monitor.c',
  include_directories: public_includes,
  link_with: runtime,
)

monitor_blob = custom_target('asvspoof-chunked',
  output: 'asvspoof-chunked.chm',
  command: [compile_blob, asvspoof_source, '--chunk', '7680', '-o', '@OUTPUT@'],
)
