sources = files(
  'builder_test.c',
  'frontend_test.c',
  'spectra_test.c',
  'fuse_attention.c',
)
