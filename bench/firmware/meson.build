executable('probe',
  'draw.c', 'layer_probes.c', 'main.c', 'node_times.c', 'probes.c', 'sequence_probes.c',
  'signal_probes.c',
  dependencies: host_dep,
)
