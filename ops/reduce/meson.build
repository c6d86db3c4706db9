op_sources += files(
  'norm.c',
  'pool.c',
  'reduce.c',
  'softmax.c',
  'top_k.c',
)
