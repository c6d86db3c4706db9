sources = files(
  'builder_test.c',
  'frontend_test.c',
  'fuse_norms.c',
  'layer_fusion_test.c',
  'spectra_test.c',
  'fuse_attention.c',
  'passes.c',
  'plan.c',
  'fuse_attention.c',
  'random_graph.c',
  'random_graph_test.c',
  'spectra_test.c',
)
