op_sources = files(
  'all.c',
  'attention.c',
  'backend.c',
  'heads.c',
  'norm.c',
  'op.c',
  'recurrent.c',
  'softmax.c',
  'spectrum.c',
  'wide_attention.c',
)

kernel_sources = files(
  'kernels/avx2/recurrent_avx2.c',
  'kernels/avx2/spectrum_avx2.c',
  'kernels/avx512/recurrent_avx512.c',
  'kernels/avx512/spectrum_avx512.c',
  'kernels/portable/attention_portable.c',
  'kernels/portable/norm_portable.c',
  'kernels/portable/recurrent_portable.c',
  'kernels/portable/softmax_portable.c',
  'kernels/portable/spectrum_portable.c',
  'conv.c',
  'conv_layer.c',
  'conv_patches.c',
  'conv_product.c',
  'depthwise.c',
  'op.c',
  'wide_conv.c',
)

kernel_sources = files(
  'kernels/portable/conv_portable.c',
  'kernels/portable/depthwise_portable.c',
  'kernels/portable/wide_conv_portable.c',
)
