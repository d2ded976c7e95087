# Builds the examples against an installed dimly.
cmake_minimum_required(VERSION 3.22)
project(dimly_examples C CXX)

find_package(dimly 0.1 REQUIRED)

add_executable(lazy_tensor lazy_tensor.cpp)
target_link_libraries(lazy_tensor PRIVATE dimly::dimly)

add_executable(infer_op infer_op.c)
target_link_libraries(infer_op PRIVATE dimly::static)
