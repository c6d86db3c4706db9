op_sources = files(
  'all.c',
  'backend.c',
  'op.c',
  'recurrent.c',
  'spectrum.c',
)

kernel_sources = files(
  'kernels/avx2/recurrent_avx2.c',
  'kernels/avx2/spectrum_avx2.c',
  'kernels/avx512/recurrent_avx512.c',
  'kernels/avx512/spectrum_avx512.c',
  'kernels/portable/recurrent_portable.c',
  'kernels/portable/spectrum_portable.c',
)
