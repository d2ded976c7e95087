project(
  'dimly',
  'cpp',
  version: '0.2.0',
  license: 'Apache-2.0',
  meson_version: '>=1.0.0',
  default_options: ['cpp_std=c++20', 'optimization=2', 'debug=false', 'warning_level=2'],
)

# A subproject gives its parent the library, and a wheel holds the Python package alone.
for_wheel = get_option('wheel')
standalone = not meson.is_subproject() and not for_wheel

cpp = meson.get_compiler('cpp')
# GCC takes the evaluator's 16-byte values apart and packs them again at every step.
if get_option('optimization') in ['2', '3'] and cpp.get_id() == 'gcc'
  add_project_arguments('-fno-tree-sra', language: 'cpp')
  # Nothing replaces the library's functions at run time, so they may be inlined.
  add_project_arguments('-fno-semantic-interposition', language: 'cpp')
endif
if cpp.get_id() == 'gcc'
  # GCC takes each file of a unit for a header, which should have no anonymous namespace.
  add_project_arguments('-Wno-subobject-linkage', language: 'cpp')
  # It then rarely stops to collect its garbage, and needs about 700 MB for the largest unit.
  add_project_arguments('--param=ggc-min-heapsize=524288', language: 'cpp')
endif
# On Arm, compilers fuse a product and a sum unless told not to, which changes how a size rounds.
if cpp.get_argument_syntax() == 'gcc' and host_machine.cpu_family() != 'x86_64'
  add_project_arguments('-ffp-contract=off', language: 'cpp')
endif
if cpp.get_argument_syntax() == 'msvc'
  add_project_arguments('/bigobj', '/utf-8', '-D_CRT_SECURE_NO_WARNINGS', language: 'cpp')
endif
if host_machine.system() == 'windows' and cpp.get_id() == 'gcc'
  add_project_arguments('-Wa,-mbig-obj', language: 'cpp')
endif
if host_machine.system() == 'windows' and standalone
  add_project_arguments('-DDIMLY_EXPORTING', language: 'cpp')
endif
subdir('tools/dependencies')

public_headers = include_directories('interpreter/include')
private_headers = include_directories('.')
# With an absolute path, ccache could not serve a copy of the sources.
standard_headers = 'interpreter/pch/standard.hpp'

# Each folder adds its files to a list.
library_sources = []
subdir('grammar')
subdir('interpreter')
subdir('tools')
library_dependencies = [threads, pegtl, protozero] + compiled_libraries

# The files of a folder are compiled as one unit, so that they instantiate their templates once.
# Names in their anonymous namespaces must therefore differ. The smallest folders share a unit, as
# do the tools' library and the command's files.
small_folders = ['interpreter/support', 'interpreter/platform', 'interpreter/runtime']
fs = import('fs')
here = fs.as_posix(fs.parent(files('meson.build')[0]))
units = {}
foreach part, sources : {
  'engine': library_sources,
  'interpreter/c': c_interface_sources,
  'tooling': tooling_sources,
  'cli': cli_sources,
}
  includes = {}
  foreach file : sources
    folder = ('/' + fs.as_posix(fs.parent(file))).replace(f'/@here@/', '/').substring(1)
    line = '#include "@0@"\n'.format(folder / fs.name(file))
    unit = part == 'engine' ? folder : part
    unit = unit in small_folders ? 'interpreter/base' : unit
    includes += {unit: includes.get(unit, '') + line}
  endforeach
  made = []
  foreach unit, lines : includes
    made += configure_file(
      input: 'tools/dev/unit.cpp.in',
      output: 'unit_@0@.cpp'.format(unit.underscorify()),
      configuration: {'includes': lines},
    )
  endforeach
  units += {part: made}
endforeach

in_library = {
  'include_directories': [public_headers, private_headers],
  'gnu_symbol_visibility': 'inlineshidden',
  'pic': true,
}
grammar = static_library(
  'dimly_grammar',
  grammar_sources,
  dependencies: pegtl,
  # As one unit, they read PEGTL once.
  override_options: ['unity=on', 'unity_size=16'],
  kwargs: in_library,
)

# The program that indexes the shipped rules runs during the build. It needs a grammar of its own
# where the library's is for another machine, or is instrumented.
embed_options = {'include_directories': [public_headers, private_headers]}
if meson.is_cross_build() or get_option('b_sanitize') != 'none'
  add_languages('cpp', native: true)
  embed_options += {'native': true, 'sources': rule_grammar_sources}
  embed_options += {'cpp_args': meson.get_compiler('cpp', native: true).get_supported_arguments('-fno-sanitize=all')}
else
  embed_options += {'link_with': grammar}
endif
embed = executable(
  'dimly_embed',
  embed_source,
  dependencies: pegtl,
  override_options: ['cpp_std=c++20', 'optimization=0', 'b_sanitize=none'],
  kwargs: embed_options,
)
shipped_rules = custom_target(
  'shipped_rules',
  output: 'shipped.cpp',
  depfile: 'shipped.d',
  command: [embed, meson.current_source_dir(), '@OUTPUT@', '@DEPFILE@'],
)

# The library in three parts, so that editing a rule compiles and archives nothing but the rules.
library_parts = [
  static_library(
    'dimly_engine',
    units['engine'],
    lone_library_sources,
    dependencies: library_dependencies,
    cpp_args: ['-DDIMLY_VERSION="@0@"'.format(meson.project_version())] + format_args,
    cpp_pch: standard_headers,
    kwargs: in_library,
  ),
  static_library('dimly_rules', shipped_rules, kwargs: in_library),
  grammar,
]
dimly_library = static_library(
  'dimly',
  units['interpreter/c'],
  link_whole: library_parts,
  dependencies: library_dependencies,
  install: standalone,
  kwargs: in_library,
)
dimly_dep = declare_dependency(
  link_with: dimly_library,
  include_directories: public_headers,
  dependencies: library_dependencies,
)
meson.override_dependency('dimly', dimly_dep)

program_placement = {}
if for_wheel
  subdir('tools/python')
  meson.add_dist_script(python, files('tools/install/trim_sdist.py'))
endif
if not meson.is_subproject()
  # The tools only call the library's hot code. GCC compiles them a quarter sooner at -Og than at -O1.
  tool_level = cpp.get_id() == 'gcc' ? 'g' : '1'
  tool_options = get_option('optimization') in ['2', '3'] ? ['optimization=' + tool_level] : []
  tooling = static_library(
    'dimly_tooling',
    units['tooling'],
    include_directories: [public_headers, private_headers],
    dependencies: [fmt, pegtl],
    override_options: tool_options,
  )
  tooling_dep = declare_dependency(
    link_with: [tooling, library_parts],
    include_directories: [public_headers, private_headers],
    dependencies: library_dependencies,
  )
  dimly_cli = executable(
    'dimly',
    units['cli'],
    lone_cli_sources,
    program_resources,
    dependencies: [tooling_dep, cli11, nlohmann_json],
    override_options: tool_options,
    install: true,
    cpp_pch: standard_headers,
    kwargs: program_placement,
  )
  subdir('tools/fuzz')
  subdir('tools/audit')
endif
if standalone
  subdir('tools/install')
endif

tests_wanted = get_option('tests').require(standalone and with_onnx and with_pt2 and with_tensorflow)
if dependency('doctest', required: tests_wanted).found()
  subdir('tests')
endif
