cli_sources = files(
  'arguments.c',
  'bench/timing.c',
  'columns.c',
  'commands/bench.c',
  'commands/compile.c',
  'commands/cost.c',
  'commands/inspect.c',
  'commands/run.c',
  'commands/validate.c',
  'cores.c',
  'cost/as_data.c',
  'cost/as_text.c',
  'cost/figures.c',
  'cost/page.c',
  'cost/page_charts.c',
  'cost/page_style.c',
  'cost/page_text.c',
  'cost/study.c',
  'cost/sweep.c',
  'emit/emission.c',
  'emit/folder_update.c',
  'flags.c',
  'graph/chart.c',
  'graph/locate.c',
  'graph/model.c',
  'graph/plan.c',
  'graph/signature.c',
  'graph/summary.c',
  'graph/verdict.c',
  'help.c',
  'input/chunks.c',
  'input/clip.c',
  'input/feed.c',
  'input/layout.c',
  'input/mapped.c',
  'input/paths.c',
  'input/piped.c',
  'input/sample_file.c',
  'input/steps.c',
  'pool.c',
  'program.c',
  'report.c',
  'run/stack.c',
  'validate/chunked.c',
  'validate/findings_json.c',
  'validate/findings_text.c',
  'validate/layers.c',
  'validate/metrics.c',
  'validate/truth.c',
)

# Shipped graphs are looked for relative to the program first, so that an installation can move.
graphs_from_bin = get_option('datadir') / 'chimera'
foreach part : get_option('bindir').split('/')
  graphs_from_bin = '..' / graphs_from_bin
endforeach

cli_args = [
  '-DCHM_GRAPHS_FOLDER="@0@"'.format(get_option('prefix') / get_option('datadir') / 'chimera'),
  '-DCHM_GRAPHS_FROM_BIN="@0@"'.format(graphs_from_bin),
]

if bare_metal
  subdir_done()
endif

cli_library = static_library('chimera-cli', cli_sources,
  c_args: cli_args,
  dependencies: host_dep,
)

cli_dep = declare_dependency(
  compile_args: cli_args,
  # As much stack as Linux gives; MinGW's default is a quarter of that.
  link_args: host_machine.system() == 'windows' ? ['-Wl,--stack,8388608'] : [],
  link_with: cli_library,
  dependencies: host_dep,
)
