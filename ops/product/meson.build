op_sources += files(
  'dense.c',
  'dense_product.c',
  'matmul.c',
)
