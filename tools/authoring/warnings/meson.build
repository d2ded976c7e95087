tooling_sources += files('bodies.cpp', 'floats.cpp', 'spelling.cpp', 'types.cpp', 'warnings.cpp')
