# The models are TFLite Micro's, and are not in this repository.
keywords_program = 'keywords'
keywords_folder = get_option('keywords')
keywords_flags = ['--frame-step', '320', '--chunk', '1280', '--labels', 'silence,unknown,yes,no']
if keywords_folder != ''
  keywords_model = keywords_folder / 'micro_speech_quantized.tflite'
  keywords_frontend = keywords_folder / 'audio_preprocessor_int8.tflite'
elif get_option('reference_data') != ''
  keywords_model = get_option('reference_data') / 'zoo/tflm_micro_speech_int8/model.tflite'
  keywords_frontend = get_option('reference_data') / 'keywords/audio_preprocessor_int8.tflite'
else
  # The linter needs a header, so small models of the tests stand in.
  keywords_program = 'without_models'
  keywords_model = files('../../test/frontends/words.tflite')
  keywords_frontend = files('../../test/frontends/signal.tflite')
  keywords_flags = ['--chunk', '32']
endif

keywords_c = custom_target('keywords for the example',
  input: [keywords_model, keywords_frontend],
  output: ['keywords.chm', 'keywords.c', 'keywords.h'],
  command: [
    compile_blob, '@INPUT0@', '--frontend', '@INPUT1@', keywords_flags,
    '-o', '@OUTPUT0@', '--emit-c', '@OUTDIR@',
  ],
  build_by_default: false,
)

# It shares the timer and the memory map of the other firmware example.
executable(keywords_program, 'main.c', 'microphone.c', '../firmware/hardware.c',
  keywords_c[1], keywords_c[2],
  build_by_default: false,
  dependencies: unplaced_board_dep,
  link_args: bare_metal ? '-T' + meson.current_source_dir() / '../firmware/chip.ld' : [],
  link_depends: '../firmware/chip.ld',
)
