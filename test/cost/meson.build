sources = files(
  '../compiler/random_graph.c',
  'arguments_test.c',
  'by_hand_test.c',
  'estimates.c',
  'laws_test.c',
  'published_test.c',
)
