# Programs for a board, which need no test framework. ./dev firmware runs them.
executable('kernels', 'kernels.c', harness_sources,
  build_by_default: meson.is_cross_build(),
  dependencies: board_dep,
)
executable('run_blob', 'run_blob.c', 'measure.c',
  build_by_default: meson.is_cross_build(),
  dependencies: board_dep,
)
