op_sources += files(
  'mixed_spectrum.c',
  'spectrum.c',
  'spectrum_frames.c',
)
