fuzz_sources = files('blobs.c', 'models.c', 'targets.c')
sources = fuzz_sources + files('replay.c')

if cc.get_id() == 'clang'
  executable('fuzzer', 'fuzzer.c', fuzz_sources,
    link_args: '-fsanitize=fuzzer',
    dependencies: cli_dep,
    build_by_default: false,
  )
endif
