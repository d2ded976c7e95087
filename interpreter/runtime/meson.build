library_sources += files('scalar_type.cpp', 'shape.cpp', 'stats_calculator.cpp', 'version.cpp')
