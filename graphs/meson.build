# A cross build makes its blobs with a chimera for this machine: one that is given, found or built.
if meson.is_cross_build()
  given = get_option('native_chimera')
  blob_maker = find_program(given == '' ? 'chimera' : given,
    native: true,
    required: given != '',
    version: meson.project_version(),
  )
  if not blob_maker.found()
    add_languages('c', native: true)
    native_cc = meson.get_compiler('c', native: true)
    blob_maker = executable('native-chimera', '../lib/cli/main.c',
      runtime_sources, base_sources, io_sources, compiler_sources, cli_sources,
      c_args: [host_args, cli_args],
      dependencies: [native_cc.find_library('m'), dependency('threads', native: true)],
      include_directories: includes,
      native: true,
    )
  endif
  compile_blob = [blob_maker, 'compile', '--tune', meson.get_external_property('tune', 'generic')]
else
  compile_blob = [cli, 'compile']
endif

# In a wheel, the data folder is the root of the environment.
graph_dir = get_option('datadir') / (get_option('python') ? 'share/chimera' : 'chimera')

gestures = 'hand_relax,hand_close,wrist_flexion,wrist_extension,ulnar_deviation,radial_deviation'

waveformer_source = [
  files('waveformer/waveformer_int8.onnx'),
  '--ranges', files('waveformer/waveformer_int8.tranges'),
  '--labels', gestures,
]

# For 1 MB of flash and 256 KB of RAM.
waveformer_small_source = [
  files('waveformer/waveformer_fp32.onnx'),
  '--max-blob', '896kB',
  '--max-arena', '144kB',
  '--input-type', 'input=int8:1/128',
  '--labels', gestures,
]
foreach gesture : gestures.split(',')
  waveformer_small_source += ['--calib', files('waveformer/examples' / gesture + '.csv')]
endforeach

asvspoof_source = [
  files('asvspoof/asvspoof_backend.onnx'),
  '--ranges', files('asvspoof/asvspoof_backend.tranges'),
  '--frontend', 'lfcc',
  '--labels', 'spoof,bonafide',
]

waveformer_blob = custom_target('waveformer',
  output: 'waveformer.chm',
  command: [compile_blob, waveformer_source, '-o', '@OUTPUT@'],
  install: true,
  install_dir: graph_dir,
)

waveformer_small_blob = custom_target('waveformer-small',
  output: 'waveformer-small.chm',
  command: [compile_blob, waveformer_small_source, '-o', '@OUTPUT@'],
  install: true,
  install_dir: graph_dir,
)

asvspoof_blob = custom_target('asvspoof',
  output: 'asvspoof.chm',
  command: [compile_blob, asvspoof_source, '-o', '@OUTPUT@'],
  install: true,
  install_dir: graph_dir,
)
