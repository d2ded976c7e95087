library_sources += files('files.cpp', 'posix.cpp', 'snapshot.cpp')

# What is compiled by itself, outside the folder's unit, and what a program links besides.
lone_library_sources = []
program_resources = []
if host_machine.system() == 'windows'
  lone_library_sources += files('windows.cpp')
  if not meson.is_subproject()
    program_resources += import('windows').compile_resources(
      'program.rc',
      depend_files: 'program.manifest',
      include_directories: include_directories('.'),
    )
  endif
endif
