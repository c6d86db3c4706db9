templates = [
  'CMakeLists.txt',
  'example.c',
  'example.ino',
  'idf_component.yml',
  'library.json',
  'library.properties',
  'module.yml',
  'sharing.h',
  'wrapper.c',
  'wrapper.h',
  'zephyr.cmake',
]

embedded_paths = ['LICENSE', 'NOTICE']
foreach name : templates
  embedded_paths += 'lib/compiler/emit/templates' / name + '.in'
endforeach

compiler_sources += files(
  'c_source.c',
  'definitions.c',
  'draft.c',
  'embedded.c',
  'library.c',
  'runtime_copy.c',
)

# The program carries the runtime's text, so that --emit-library works wherever it is put.
if is_disabler(embed)
  subdir_done()
endif
compiler_sources += custom_target('embedded files',
  input: source_list,
  output: 'embedded_table.c',
  depfile: 'embedded_table.d',
  command: [embed, '@INPUT@', '@OUTPUT@', '@DEPFILE@', embedded_paths],
)
