# Finds the libraries. The system's copy is taken if its version fits, and otherwise the wrap in
# subprojects/. A format's libraries are looked for only if the format is wanted.
threads = dependency('threads')
fmt = dependency('fmt', version: '>=9')
minizip = dependency('minizip', version: '>=1.1', required: get_option('pt2'), allow_fallback: true)
simdjson = dependency('simdjson', version: '>=3', required: get_option('pt2'), allow_fallback: true)
if not meson.is_subproject()
  cli11 = dependency('CLI11', version: '>=2.1')
  nlohmann_json = dependency('nlohmann_json', version: '>=3.11')
endif

with_onnx = get_option('onnx').allowed()
with_tensorflow = get_option('tensorflow').disable_auto_if(not with_onnx).allowed()
with_pt2 = minizip.found() and simdjson.found()

# These two come with no file for pkg-config, so their headers tell the version.
bare_headers = {'pegtl': ['tao/pegtl/version.hpp', 'TAO_PEGTL_VERSION', '>=3.2.7', '<4']}
if with_onnx or with_tensorflow
  bare_headers += {'protozero': ['protozero/version.hpp', 'PROTOZERO_VERSION_STRING', '>=1.7', '<2']}
endif
header_libraries = {}
foreach name, about : bare_headers
  is_forced = get_option('wrap_mode') == 'forcefallback' or name in get_option('force_fallback_for')
  version = '0'
  if not is_forced and cpp.has_header(about[0])
    version = cpp.get_define(about[1], prefix: '#include <@0@>'.format(about[0])).strip('"')
  endif
  if version.version_compare(about[2]) and version.version_compare(about[3])
    header_libraries += {name: declare_dependency()}
  else
    header_libraries += {name: dependency(name, version: [about[2], about[3]])}
  endif
endforeach
pegtl = header_libraries['pegtl']
protozero = header_libraries.get('protozero', [])

# The compiled libraries. Those from a wrap become part of libdimly, and the system's are linked by
# whoever links that.
compiled_libraries = [fmt] + (with_pt2 ? [minizip, simdjson] : [])
system_libraries = []
foreach library : compiled_libraries
  if library.type_name() != 'internal'
    system_libraries += library
  endif
endforeach
