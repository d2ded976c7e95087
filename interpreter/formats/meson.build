library_sources += files('exported_size.cpp', 'external_data.cpp', 'foreign_formats.cpp', 'model.cpp')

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
