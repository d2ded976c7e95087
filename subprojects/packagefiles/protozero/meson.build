project('protozero', version: '1.8.1', license: 'BSD-2-Clause')

headers = include_directories('include', is_system: true)
meson.override_dependency('protozero', declare_dependency(include_directories: headers))
