library_sources += files(
  'attributes.cpp',
  'dim_param.cpp',
  'format.cpp',
  'op_names.cpp',
  'parts.cpp',
  'reader.cpp',
  'tensors.cpp',
  'type_reader.cpp',
  'type_writer.cpp',
  'writer.cpp',
)
