sources = files(
  'builder_test.c',
  'frontend_test.c',
  'fuse_norms.c',
  'spectra_test.c',
  'fuse_attention.c',
  'passes.c',
  'plan.c',
)
