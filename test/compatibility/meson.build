sources = files('released_blobs.c')

# It gives every field by position, so a field added to a released struct would make it warn.
api_version_1 = executable('api_version_1', 'api_version_1.c',
  c_args: cc.get_supported_arguments('-Werror=missing-field-initializers'),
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
test('api additions', api_additions, args: files('../cases/tflite_two_signatures/model.tflite'))
