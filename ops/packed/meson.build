op_sources += files(
  'packed_conv.c',
  'packed_driver.c',
  'packed_wide_conv.c',
  'packing.c',
)
