rapidcheck = cpp.find_library('rapidcheck', has_headers: 'rapidcheck.h', required: tests_wanted)
if rapidcheck.found()
  # The generators and the reference arithmetic take most of the time, so they are optimised.
  generators = static_library(
    'generators',
    'formulas.cpp',
    'property.cpp',
    'random_graphs.cpp',
    include_directories: private_headers,
    dependencies: [dimly_dep, dependency('doctest'), rapidcheck],
    build_by_default: false,
  )
  property_tests = executable(
    'property_tests',
    '../unit/main.cpp',
    'constraints_test.cpp',
    'graphs_test.cpp',
    'symbolic_test.cpp',
    'types_test.cpp',
    include_directories: private_headers,
    dependencies: [dimly_dep, dependency('doctest'), rapidcheck],
    link_with: generators,
    override_options: ['optimization=0'],
    build_by_default: false,
  )
  test('properties', property_tests, suite: 'slow', timeout: 600)
endif
