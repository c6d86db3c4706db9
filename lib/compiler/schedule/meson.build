compiler_sources += files(
  'emit_pipeline.c',
  'heads.c',
  'loops.c',
  'pipeline.c',
  'price.c',
  'reschedule.c',
  'stage.c',
  'strips.c',
)
