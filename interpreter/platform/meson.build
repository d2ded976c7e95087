library_sources += files('descriptor.cpp', 'files.cpp', 'snapshot.cpp')
