project('CLI11', version: '2.4.1', license: 'BSD-3-Clause')

headers = include_directories('include', is_system: true)
meson.override_dependency('CLI11', declare_dependency(include_directories: headers))
