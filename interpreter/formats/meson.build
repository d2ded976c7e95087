library_sources += files(
  'constants.cpp',
  'exported_size.cpp',
  'external_data.cpp',
  'foreign_formats.cpp',
  'model.cpp',
)

# Each format is a feature option, and has a line in model.cpp.
format_args = []
foreach format, is_wanted : {'onnx': with_onnx, 'tensorflow': with_tensorflow, 'pt2': with_pt2}
  if is_wanted
    format_args += '-DDIMLY_WITH_' + format.to_upper()
    subdir(format)
  endif
endforeach
