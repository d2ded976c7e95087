library_sources += files('arena.cpp', 'error.cpp', 'op_name.cpp', 'text.cpp')
