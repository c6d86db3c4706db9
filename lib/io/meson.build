io_sources = files(
  'array.c',
  'npy.c',
)
