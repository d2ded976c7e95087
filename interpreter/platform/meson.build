library_sources += files('files.cpp', 'mapped_file.cpp')
