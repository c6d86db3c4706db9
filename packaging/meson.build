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

system_libraries = host_machine.system() == 'windows' ? ['-lm'] : ['-lm', '-pthread']

prefix = get_option('prefix')
cmake_dir = get_option('libdir') / 'cmake/chimera'
foreach name : ['chimera-config.cmake', 'chimera-config-version.cmake', 'chimera-target.cmake']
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
      'program': bare_metal ? '' : import('fs').name(cli.full_path()),
      'has_tools': bare_metal ? 'FALSE' : 'TRUE',
      'system_libraries': ';'.join(system_libraries),
      'system': host_machine.system(),
      'cpu_family': host_machine.cpu_family(),
      'pointer_bytes': cc.sizeof('void *'),
    },
    install_dir: cmake_dir,
  )
endforeach

if not is_disabler(join)
  subdir('single')
endif

if bare_metal
  subdir_done()
endif

# The compiler uses the runtime's internals, so both are always linked statically.
meson.override_dependency('chimera-compiler',
  declare_dependency(
    include_directories: public_includes,
    link_with: [compiler, runtime],
    dependencies: [libm, threads],
  ),
)

# Some readers of pkg-config know only -l, and beside libchimera.so that needs another name.
archive = 'chimera'
if get_option('default_library') != 'static'
  archive = 'chimera-static'
  static_library(archive, objects: runtime.extract_all_objects(recursive: false), install: true)
endif
pkgconfig.generate(
  name: 'chimera-compiler',
  description: 'Builds graphs for chimera',
  libraries: ['-L${libdir}', '-lchimera-compiler', '-l' + archive, system_libraries],
)
