project('chimera', 'c',
  version: '1.0.0',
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

subdir('ops')
subdir('lib')

# Made here so that it lands at the top of the build folder.
cli = executable('chimera', 'lib/cli/main.c', dependencies: cli_dep, install: true)

subdir('graphs')
subdir('bench')
subdir('packaging')
subdir('examples')
subdir('test')
