op_sources = files(
  'all.c',
  'backend.c',
  'op.c',
)

kernel_sources = files(
)
