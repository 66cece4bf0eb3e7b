# Lets this checkout stand where a build expects one of SPIRV-Tools. See docs/drop-in.md.
cmake_minimum_required(VERSION 3.21)
project(spirula LANGUAGES CXX)
add_subdirectory(dropin)
