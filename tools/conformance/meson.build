tooling_sources += files('known_failures.cpp', 'update.cpp')
