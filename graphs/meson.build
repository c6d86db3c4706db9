# The blobs are made by our own compiler, which a cross build cannot always run.
if not meson.can_run_host_binaries()
  waveformer_blob = disabler()
  asvspoof_blob = disabler()
  subdir_done()
endif

graph_dir = get_option('datadir') / 'chimera'

waveformer_blob = custom_target('waveformer',
  input: ['waveformer/waveformer_int8.onnx', 'waveformer/waveformer_int8.tranges'],
  output: 'waveformer.chm',
  command: [
    cli, 'compile', '@INPUT0@', '--ranges', '@INPUT1@', '-o', '@OUTPUT@', '--labels',
    'hand_relax,hand_close,wrist_flexion,wrist_extension,ulnar_deviation,radial_deviation',
  ],
  install: true,
  install_dir: graph_dir,
)

asvspoof_blob = custom_target('asvspoof',
  input: ['asvspoof/asvspoof_backend.onnx', 'asvspoof/asvspoof_backend.tranges'],
  output: 'asvspoof.chm',
  command: [
    cli, 'compile', '@INPUT0@', '--ranges', '@INPUT1@', '-o', '@OUTPUT@',
    '--frontend', 'lfcc', '--labels', 'spoof,bonafide',
  ],
  install: true,
  install_dir: graph_dir,
)
