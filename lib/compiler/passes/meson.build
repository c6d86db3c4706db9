compiler_sources += files(
  'fuse_attention.c',
  'head_trace.c',
  'chains.c',
  'index_map.c',
  'layer_halves.c',
  'layer_padding.c',
  'layer_tails.c',
  'optimise.c',
  'score_path.c',
  'terms.c',
  'simplify.c',
  'transposes.c',
)
