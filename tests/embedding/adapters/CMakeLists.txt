cmake_minimum_required(VERSION 3.22)
project(adapter_tests CXX)

find_package(dimly REQUIRED)
add_subdirectory(../../../examples/custom_op example)

foreach(framework onnxruntime tensorflow)
  if(TARGET with_${framework})
    add_library(any_${framework}_op MODULE any_${framework}_op.cpp)
    target_link_libraries(any_${framework}_op PRIVATE with_${framework})
  endif()
endforeach()
