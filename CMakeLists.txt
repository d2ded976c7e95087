# The library for CMake projects, by FetchContent or add_subdirectory. It defines dimly::dimly, which
# is static here, its other name dimly::static, and dimly_RULES_DIR. Everything else, such as the
# program and installing, is meson's job. No source is listed here: the folders are searched.
cmake_minimum_required(VERSION 3.22)

file(STRINGS meson.build version REGEX "^  version: ")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(dimly VERSION ${version} LANGUAGES C CXX)

option(DIMLY_ONNX "Read and write ONNX models, which needs protozero" ON)
option(DIMLY_TENSORFLOW "Read TensorFlow graphs, which needs protozero" ${DIMLY_ONNX})
option(DIMLY_PT2 "Read exported PyTorch programs, which needs minizip and simdjson" ON)
option(DIMLY_FORCE_WRAPS "Build every dependency from its wrap, even if the system has it" OFF)

set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
if(MSVC)
  add_compile_options(/bigobj /utf-8 -D_CRT_SECURE_NO_WARNINGS)
else()
  add_compile_options(-ffp-contract=off $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
endif()
if(MINGW)
  add_compile_options(-Wa,-mbig-obj)
endif()

include(tools/dependencies/dependencies.cmake)
set(root ${PROJECT_SOURCE_DIR})
set(embed_source ${root}/interpreter/registry/embed.cpp)

file(GLOB grammar_sources CONFIGURE_DEPENDS grammar/*.cpp)
add_library(dimly_grammar OBJECT ${grammar_sources})
target_include_directories(dimly_grammar PUBLIC . interpreter/include)
target_link_libraries(dimly_grammar PUBLIC dimly_pegtl)

# The program that indexes the shipped rules runs during the build. For another machine, this
# project is configured once more with the build machine's compiler, to make that program alone.
if(CMAKE_CROSSCOMPILING)
  include(ExternalProject)
  set(native ${PROJECT_BINARY_DIR}/native)
  set(embed ${native}/dimly_embed${CMAKE_HOST_EXECUTABLE_SUFFIX})
  ExternalProject_Add(dimly_embed SOURCE_DIR ${root} BINARY_DIR ${native} BUILD_ALWAYS ON
    CONFIGURE_COMMAND ${CMAKE_COMMAND} -E env --unset=CC --unset=CXX --unset=CFLAGS --unset=CXXFLAGS
      --unset=LDFLAGS --unset=CMAKE_TOOLCHAIN_FILE ${CMAKE_COMMAND} ${root} -DDIMLY_ONLY_EMBED=ON
      -DDIMLY_FORCE_WRAPS=${DIMLY_FORCE_WRAPS}
      -DCMAKE_BUILD_TYPE=Debug -DCMAKE_RUNTIME_OUTPUT_DIRECTORY_DEBUG=${native}
    BUILD_COMMAND ${CMAKE_COMMAND} --build . INSTALL_COMMAND "" BUILD_BYPRODUCTS ${embed})
else()
  add_executable(dimly_embed ${embed_source})
  target_link_libraries(dimly_embed PRIVATE dimly_grammar)
  set(embed dimly_embed)
endif()
if(DIMLY_ONLY_EMBED)
  return()
endif()

file(GLOB_RECURSE rules CONFIGURE_DEPENDS stdlib/*.shape ops/*.shape)
add_custom_command(OUTPUT shipped.cpp COMMAND ${embed} ${root} shipped.cpp shipped.d
  DEPENDS dimly_embed ${embed} ${rules} VERBATIM)

add_library(dimly STATIC ${PROJECT_BINARY_DIR}/shipped.cpp)
add_library(dimly::dimly ALIAS dimly)
add_library(dimly::static ALIAS dimly)
set(dimly_RULES_DIR ${root} CACHE INTERNAL "The folder that holds stdlib/ and ops/")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS interpreter/*.cpp)
foreach(format onnx tensorflow pt2)
  string(TOUPPER ${format} name)
  if(DIMLY_${name})
    target_compile_definitions(dimly PRIVATE DIMLY_WITH_${name})
  else()
    list(FILTER sources EXCLUDE REGEX /interpreter/formats/${format}/)
  endif()
endforeach()
list(REMOVE_ITEM sources ${embed_source})

# As in meson.build, the files of a folder are compiled as one unit.
foreach(source IN LISTS sources)
  cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${root} OUTPUT_VARIABLE folder)
  cmake_path(GET folder PARENT_PATH folder)
  string(MAKE_C_IDENTIFIER ${folder} unit)
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${unit})
endforeach()
set_source_files_properties(interpreter/platform/windows.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_target_properties(dimly PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
set_target_properties(dimly_grammar PROPERTIES UNITY_BUILD OFF)

target_sources(dimly PRIVATE ${sources} $<TARGET_OBJECTS:dimly_grammar>)
target_precompile_headers(dimly PRIVATE interpreter/pch/standard.hpp)
target_compile_definitions(dimly PRIVATE DIMLY_VERSION="${PROJECT_VERSION}")
target_compile_features(dimly PUBLIC cxx_std_20)
target_include_directories(dimly PUBLIC interpreter/include PRIVATE .)
target_link_libraries(dimly PRIVATE ${dependencies})
