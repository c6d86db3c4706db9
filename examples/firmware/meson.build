waveformer_c = custom_target('waveformer for the example',
  output: ['waveformer.chm', 'waveformer.c', 'waveformer.h'],
  command: [compile_blob, waveformer_small_source, '-o', '@OUTPUT0@', '--emit-c', '@OUTDIR@'],
  build_by_default: false,
)

# Every build knows how to compile it, for the linter, but it drives one board's hardware.
executable('gestures', 'main.c', 'armband.c', 'hardware.c', waveformer_c[1], waveformer_c[2],
  build_by_default: host_machine.cpu() == 'cortex-m4',
  dependencies: unplaced_board_dep,
  link_args: bare_metal ? '-T' + meson.current_source_dir() / 'chip.ld' : [],
  link_depends: 'chip.ld',
)
