project('chimera', 'c',
  version: '1.1.0',
  license: 'Apache-2.0',
  meson_version: '>=0.61',
  default_options: ['c_std=c11', 'warning_level=3', 'buildtype=release', 'default_library=static'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  cc.get_supported_arguments('-Wshadow', '-Wvla', '-Wstrict-prototypes', '-Wmissing-prototypes'),
  language: 'c',
)

public_includes = include_directories('include')
includes = [public_includes, include_directories('.')]
libm = cc.find_library('m', required: false)

# Without an operating system there is only the runtime, the graphs and the programs for a board.
bare_metal = host_machine.system() == 'none'

# Those of libchimera.a. CMakeLists.txt reads the same list.
source_list = files('sources.txt')
runtime_sources = files(import('fs').read('sources.txt').split())

subdir('packaging/bundle')
subdir('lib')

if not bare_metal
  # Made here so that it lands at the top of the build folder.
  cli = executable('chimera', 'lib/cli/main.c', dependencies: cli_dep, install: true)
endif

subdir('graphs')
if get_option('python')
  subdir('python')
  subdir_done() # a wheel has nothing of what follows
endif
subdir('ports')
if not bare_metal
  subdir('bench')
endif
subdir('packaging')
subdir('examples')
subdir('test')
