# Programs for a board, which need no test framework. ./dev firmware builds and runs them.
on_board = {'build_by_default': false, 'dependencies': board_dep}

images = [
  executable('kernels', 'kernels.c', harness_sources, kwargs: on_board),
  executable('resample', 'resample.c', kwargs: on_board),
  executable('run_blob', 'run_blob.c', 'measure.c', kwargs: on_board),
]

models = {
  'waveformer': waveformer_source,
  'waveformer_small': waveformer_small_source,
  'asvspoof': asvspoof_source,
}
if get_option('reference_data') != ''
  foreach name : ['ad', 'kws', 'resnet8', 'vww']
    models += {name: get_option('reference_data') / 'zoo/mlperf_@0@_int8/model.tflite'.format(name)}
  endforeach
endif

foreach name, source : models
  emitted = custom_target(name + ' as C',
    output: [name + '.chm', name + '.c', name + '.h'],
    command: [compile_blob, source, '-o', '@OUTPUT0@', '--emit-c', '@OUTDIR@'],
    build_by_default: false,
  )
  images += executable(name, 'embedded.c', 'measure.c', emitted[1], emitted[2],
    c_args: ['-D@0@_blob=graph_blob'.format(name), '-D@0@_ops=graph_ops'.format(name)],
    link_args: bare_metal ? '-Wl,-Map=' + meson.current_build_dir() / name + '.map' : [],
    kwargs: on_board,
  )
endforeach

on_m4 = meson.get_external_property('tune', '') == 'cortex-m4'

# Models in smaller arenas, for run_blob on the Cortex-M4.
small_arenas = {'asvspoof': '64kB', 'waveformer': '144kB'}
model_sources = models
if get_option('reference_data') != ''
  small_arenas += {'kws': '11kB', 'mobilenet_v2': '224kB', 'resnet8': '22kB', 'vww': '20kB'}
  model_sources += {'mobilenet_v2': get_option('reference_data') / 'large/mobilenet_v2_uint8.tflite'}
endif
foreach name, limit : on_m4 ? small_arenas : {}
  forms = {f'@name@-strips.chm': ['--max-arena', limit]}
  forms += name in models ? {} : {f'@name@.chm': []}
  foreach blob, flags : forms
    images += custom_target(blob,
      output: blob,
      command: [compile_blob, model_sources[name], '-o', '@OUTPUT@', flags],
      build_by_default: false,
    )
  endforeach
endforeach

# Models of live signals, plain and in chunks, likewise.
live = {'asvspoof': [asvspoof_source, '7680']}
foreach name, chunk : {'causal_gru': '8', 'motion_cnn': '16'}
  live += {name: [[files(f'../streams/@name@.onnx'), '--calib', files(f'../streams/@name@.npy')], chunk]}
endforeach
if get_option('reference_data') != ''
  live += {'kws': [[models['kws'], '--frontend', files('../streams/mfcc.onnx'), '--audio', '16000'], '1280']}
endif
foreach name, model : on_m4 ? live : {}
  foreach form, flags : {'window': [], 'chunks': ['--chunk', model[1]]}
    images += custom_target(f'@name@-@form@.chm',
      output: f'@name@-@form@.chm',
      command: [compile_blob, model[0], '-o', '@OUTPUT@', flags],
      build_by_default: false,
    )
  endforeach
endforeach

if not meson.is_cross_build()
  images += executable('raw_input', 'raw_input.c', build_by_default: false, dependencies: cli_dep)
endif
alias_target('images', images)
