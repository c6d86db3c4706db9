harness_sources = files(
  'kernels/attention_subject.c',
  'kernels/conv_subject.c',
  'kernels/dense_subject.c',
  'kernels/elementwise_subject.c',
  'kernels/gate_subject.c',
  'kernels/harness.c',
  'kernels/norm_subject.c',
  'kernels/recurrent_subject.c',
  'kernels/reduce_subject.c',
  'kernels/signal_subject.c',
  'kernels/softmax_subject.c',
  'kernels/spectrum_subject.c',
  'kernels/strided_subject.c',
  'kernels/subjects.c',
  'kernels/tflite_subject.c',
)

subdir('firmware')
executable('hashes', 'toolchains/hashes.c', kwargs: on_board)
if bare_metal
  subdir_done()
endif

criterion = dependency('criterion',
  required: get_option('tests').disable_auto_if(meson.is_subproject()),
  default_options: ['tests=false', 'samples=false', 'werror=false'],
)
if not criterion.found()
  subdir_done()
endif

check_kernels = executable('check_kernels', 'kernels/check_kernels.c', harness_sources,
  dependencies: host_dep,
)
test('kernels', check_kernels, timeout: 600)

executable('faults', 'faults.c', build_by_default: false, dependencies: criterion)

# Built from the few sources that it needs, to spare ThreadSanitizer the whole compiler.
executable('shared_blob', 'shared_blob.c',
  files('../lib/cli/pool.c', '../lib/compiler/ir/format.c', '../lib/compiler/runner.c'),
  objects: compiler.extract_objects(base_sources),
  c_args: host_args,
  include_directories: includes,
  link_with: runtime,
  dependencies: [libm, dependency('threads')],
  build_by_default: false,
)

operator_page = executable('operator_page', 'operator_page.c', dependencies: host_dep)
test('operator page', operator_page, args: files('../docs/operators.md'))

test_args = [
  '-DSANITIZED=@0@'.format((get_option('b_sanitize') != 'none').to_int()),
  '-DSOURCE_ROOT="@0@"'.format(meson.project_source_root()),
  '-DBUILD_ROOT="@0@"'.format(meson.project_build_root()),
  '-DREFERENCE_DATA="@0@"'.format(get_option('reference_data')),
]

support_sources = files(
  'support/running.c',
  'support/scratch.c',
  'support/signals.c',
  'support/support.c',
  'support/transformers.c',
  'support/unplanned.c',
)

support = static_library('support', support_sources,
  c_args: test_args,
  dependencies: [host_dep, criterion],
)

# One program for each folder.
foreach folder : ['io', 'onnx', 'tflite', 'compiler', 'ops', 'runtime', 'cost', 'cli', 'models', 'fuzz', 'compatibility']
  sources = []
  subdir(folder)
  if sources.length() > 0
    suite = executable('test_' + folder, sources,
      c_args: test_args,
      link_with: support,
      dependencies: [cli_dep, criterion],
    )
    test(folder, suite, depends: [cli, bench_programs, waveformer_blob, waveformer_small_blob, asvspoof_blob, monitor_example, monitor_blob], timeout: 1200)
  endif
endforeach
