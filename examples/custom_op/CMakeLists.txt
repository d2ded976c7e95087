# Builds the op's library for each framework whose folder is given. It needs an installed dimly.
cmake_minimum_required(VERSION 3.22)
project(patchify CXX)

set(ONNXRUNTIME_INCLUDE "" CACHE PATH "The folder of onnxruntime_cxx_api.h")
set(TENSORFLOW_PACKAGE "" CACHE PATH "The folder of TensorFlow's Python package")

find_package(dimly REQUIRED)

file(READ patchify.shape rule)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS patchify.shape)
file(CONFIGURE OUTPUT rule.cpp CONTENT "extern const char* const kPatchifyRule = R\"rule(@rule@)rule\";\n" @ONLY)

if(ONNXRUNTIME_INCLUDE)
  add_library(with_onnxruntime INTERFACE)
  target_include_directories(with_onnxruntime SYSTEM INTERFACE ${ONNXRUNTIME_INCLUDE})
  target_link_libraries(with_onnxruntime INTERFACE dimly::static)

  add_library(patchify_onnxruntime MODULE onnxruntime_op.cpp ${CMAKE_CURRENT_BINARY_DIR}/rule.cpp)
  target_link_libraries(patchify_onnxruntime PRIVATE with_onnxruntime)
endif()

if(TENSORFLOW_PACKAGE)
  add_library(with_tensorflow INTERFACE)
  target_include_directories(with_tensorflow SYSTEM INTERFACE ${TENSORFLOW_PACKAGE}/include)
  # These must be as they were when TensorFlow was built.
  target_compile_definitions(with_tensorflow INTERFACE NDEBUG EIGEN_MAX_ALIGN_BYTES=64)
  target_link_libraries(with_tensorflow INTERFACE
    dimly::static ${TENSORFLOW_PACKAGE}/libtensorflow_framework.so.2)

  add_library(patchify_tensorflow MODULE tensorflow_op.cpp ${CMAKE_CURRENT_BINARY_DIR}/rule.cpp)
  target_link_libraries(patchify_tensorflow PRIVATE with_tensorflow)
endif()
