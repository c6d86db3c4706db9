# The DLL is made of the same objects.
builds_dll = host_machine.system() == 'windows' and get_option('default_library') != 'static'

runtime = static_library('chimera', runtime_sources,
  c_args: builds_dll ? ['-DCHIMERA_BUILD_DLL'] : [],
  gnu_symbol_visibility: 'hidden',
  include_directories: includes,
  install: true,
)

host_args = ['-D_POSIX_C_SOURCE=200809L', cc.get_supported_arguments('-ffp-contract=off')]

base_sources = files(
  'base/file.c',
  'base/job.c',
  'base/json.c',
  'base/names.c',
  'base/numbers.c',
  'base/option_values.c',
  'base/path.c',
  'base/redirect.c',
  'base/texts.c',
  'base/unicode.c',
  'system/posix.c',
  'system/windows.c',
)

subdir('io')
subdir('compiler')

if not bare_metal
  # Windows has its threads in the system.
  threads = host_machine.system() == 'windows' ? declare_dependency() : dependency('threads')
  compiler = static_library('chimera-compiler', base_sources, compiler_sources,
    c_args: host_args,
    dependencies: threads,
    include_directories: includes,
    install: true,
  )
  io = static_library('chimera-io', io_sources, c_args: host_args, include_directories: includes)

  host_dep = declare_dependency(
    compile_args: host_args,
    include_directories: includes,
    link_with: [io, compiler, runtime],
    dependencies: [libm, threads],
  )
endif

subdir('cli')
