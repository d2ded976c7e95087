library_sources += files('reads.cpp')
