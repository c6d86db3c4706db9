# The Python package. pip builds it, through pyproject.toml.
if not meson.version().version_compare('>=1.3')
  error('The Python package needs Meson 1.3; build it with pip')
endif

if host_machine.system() == 'windows'
  error('The Python package does not build on Windows; use the chimera program, or WSL')
endif

python = import('python').find_installation(pure: false)

python.extension_module('_native',
  'native/batch.c',
  'native/call.c',
  'native/engine.c',
  'native/interpreter.c',
  'native/module.c',
  'native/values.c',
  dependencies: cli_dep,
  install: true,
  limited_api: '3.11',
  link_args: cc.get_supported_link_arguments('-Wl,--exclude-libs,ALL'),
  subdir: 'chimera',
)

python.install_sources(
  'chimera/__init__.py',
  'chimera/_call.py',
  'chimera/_commands.py',
  'chimera/_model.py',
  'chimera/_native.pyi',
  'chimera/_options.py',
  'chimera/_samples.py',
  'chimera/py.typed',
  subdir: 'chimera',
)
