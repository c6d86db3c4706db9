compiler_sources += files(
  'fuse_attention.c',
  'head_trace.c',
  'index_map.c',
  'optimise.c',
  'score_path.c',
  'terms.c',
)
