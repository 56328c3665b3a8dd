# Built against an installed tutti, apart from tutti's own build.
cmake_minimum_required(VERSION 3.18)
project(tutti_c_example LANGUAGES C)

find_package(tutti 0.2 REQUIRED)
add_executable(denoise denoise.c)
target_link_libraries(denoise PRIVATE tutti::c)
