# minizip is a part of zlib's sources. This builds only what unpacks.
project('minizip', 'c', version: '1.3.1', license: 'Zlib')

headers = declare_dependency(include_directories: include_directories('.', 'contrib', is_system: true))
compiled = static_library(
  'minizip',
  'adler32.c',
  'contrib/minizip/ioapi.c',
  'contrib/minizip/unzip.c',
  'crc32.c',
  'inffast.c',
  'inflate.c',
  'inftrees.c',
  'zutil.c',
  # dimly gives it the bytes, so it needs none of the functions for large files that systems differ in.
  c_args: '-DUSE_FILE32API',
  dependencies: headers,
  override_options: ['warning_level=0', 'werror=false'],
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
meson.override_dependency('minizip', declare_dependency(link_with: compiled, dependencies: headers))
