library_sources += files('arena.cpp', 'error.cpp', 'text.cpp')
