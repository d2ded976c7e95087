library_sources += files(
  'constants.cpp',
  'exported_size.cpp',
  'external_data.cpp',
  'foreign_formats.cpp',
  'model.cpp',
)

# Each format is a feature option, and has a line in model.cpp.
format_args = []
with_onnx = get_option('onnx').require(
  get_option('onnx').disabled() or cpp.has_header('protozero/version.hpp'),
  error_message: 'ONNX needs protozero, which Debian has in libprotozero-dev',
).allowed()
if with_onnx
  format_args += '-DDIMLY_WITH_ONNX'
  subdir('onnx')
endif
with_tensorflow = get_option('tensorflow').disable_auto_if(not with_onnx).allowed()
if with_tensorflow
  assert(cpp.has_header('protozero/version.hpp'), 'TensorFlow graphs need protozero, which Debian has in libprotozero-dev')
  format_args += '-DDIMLY_WITH_TENSORFLOW'
  subdir('tensorflow')
endif

# The compiled libraries that whoever links dimly needs for the formats.
format_libraries = []
minizip = dependency(
  'minizip',
  required: get_option('pt2'),
  not_found_message: 'Debian has it in libminizip-dev, which needs zlib1g-dev',
)
simdjson = dependency(
  'simdjson',
  required: get_option('pt2'),
  not_found_message: 'Debian has it in libsimdjson-dev',
)
with_pt2 = minizip.found() and simdjson.found()
if with_pt2
  format_args += '-DDIMLY_WITH_PT2'
  format_libraries += [minizip, simdjson]
  subdir('pt2')
endif
