compiler_sources += files(
  'emit_pipeline.c',
  'heads.c',
  'inputs_first.c',
  'loops.c',
  'pipeline.c',
  'price.c',
  'reschedule.c',
  'stage.c',
  'strips.c',
)
