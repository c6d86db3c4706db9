sources = files(
  'builder_test.c',
  'frontend_test.c',
  'fuse_attention_test.c',
  'fuse_norms_test.c',
  'ir_builders_test.c',
  'layer_fusion_test.c',
  'passes_test.c',
  'plan_test.c',
  'quantise_test.c',
  'random_graph.c',
  'random_graph_test.c',
  'spectra_test.c',
)
