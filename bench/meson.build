foreach graph : ['waveformer', 'asvspoof']
  executable('bench_' + graph, 'bench_@0@.c'.format(graph), dependencies: cli_dep)
endforeach

subdir('peers')
