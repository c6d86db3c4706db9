sources = files(
  'builder_test.c',
  'frontend_test.c',
  'fuse_attention.c',
  'fuse_norms.c',
  'ir_builders_test.c',
  'layer_fusion_test.c',
  'passes.c',
  'plan.c',
  'quantise.c',
  'random_graph.c',
  'random_graph_test.c',
  'spectra_test.c',
)
