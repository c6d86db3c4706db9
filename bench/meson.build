bench_programs = []
foreach graph : ['waveformer', 'asvspoof']
  bench_programs += executable('bench_' + graph, 'bench_@0@.c'.format(graph), dependencies: cli_dep)
endforeach

executable('fit_cost', 'fit_cost.c', dependencies: host_dep)

subdir('firmware')
subdir('peers')
