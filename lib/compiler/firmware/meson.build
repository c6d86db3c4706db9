compiler_sources += files(
  'fitted.c',
  'footprint.c',
  'layer_terms.c',
  'row_terms.c',
  'sequence_terms.c',
  'tally.c',
  'terms.c',
)
