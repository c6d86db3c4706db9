# How other projects find chimera. The libraries, the program and the graphs install themselves.
install_subdir('../include', install_dir: get_option('includedir'), strip_directory: true)
install_data('../LICENSE', '../NOTICE', install_dir: get_option('datadir') / 'doc/chimera')

api = runtime
if get_option('default_library') != 'static'
  api = shared_library('chimera',
    link_whole: runtime,
    version: meson.project_version(),
    install: true,
  )
endif

meson.override_dependency('chimera',
  declare_dependency(include_directories: public_includes, link_with: api),
)

pkgconfig = import('pkgconfig')
pkgconfig.generate(
  name: 'chimera',
  description: 'Integer inference in one caller-owned buffer',
  libraries: ['-L${libdir}', '-lchimera'],
  variables: {'graphdir': '${prefix}' / get_option('datadir') / 'chimera'},
)

if bare_metal
  subdir_done()
endif

# The compiler uses the runtime's internals, so both are always linked statically.
meson.override_dependency('chimera-compiler',
  declare_dependency(
    include_directories: public_includes,
    link_with: [compiler, runtime],
    dependencies: libm,
  ),
)
pkgconfig.generate(
  name: 'chimera-compiler',
  description: 'Builds graphs for chimera',
  libraries: ['${libdir}/libchimera-compiler.a', '${libdir}/libchimera.a', '-lm'],
)

prefix = get_option('prefix')
cmake_dir = get_option('libdir') / 'cmake/chimera'
foreach name : ['chimera-config.cmake', 'chimera-config-version.cmake']
  configure_file(
    input: name + '.in',
    output: name,
    configuration: {
      'version': meson.project_version(),
      'cmake_dir': prefix / cmake_dir,
      'bindir': prefix / get_option('bindir'),
      'datadir': prefix / get_option('datadir'),
      'includedir': prefix / get_option('includedir'),
      'api_library': import('fs').name(api.full_path()),
    },
    install_dir: cmake_dir,
  )
endforeach
