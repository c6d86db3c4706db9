sources = files('released_blobs.c')

# Structs that start with their size have grown since, and it lists their fields without names.
api_version_1 = executable('api_version_1', 'api_version_1.c',
  c_args: cc.get_supported_arguments('-Wno-missing-field-initializers'),
  include_directories: public_includes,
  link_with: [compiler, runtime],
  dependencies: libm,
)
test('api version 1', api_version_1, args: files('../fuzz/corpus/onnx/spectrum.onnx'))

api_additions = executable('api_additions', 'api_additions.c',
  include_directories: public_includes,
  link_with: [compiler, runtime],
  dependencies: libm,
)
test('api additions', api_additions)
