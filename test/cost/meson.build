sources = files(
  '../compiler/random_graph.c',
  '../compiler/random_layers.c',
  '../compiler/random_masks.c',
  'arguments_test.c',
  'by_hand_test.c',
  'estimates.c',
  'laws_test.c',
  'published_test.c',
)
