project('pegtl', version: '3.2.7', license: 'BSL-1.0')

headers = include_directories('include', is_system: true)
meson.override_dependency('pegtl', declare_dependency(include_directories: headers))
