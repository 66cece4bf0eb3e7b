# The library targets. It lists in `exported` those that the package has, and in `unexported` those
# that are only installed as files.
#
# As in SPIRV-Tools, BUILD_SHARED_LIBS chooses the kind of SPIRV-Tools, SPIRV-Tools-opt and
# SPIRV-Tools-link, while SPIRV-Tools-static and SPIRV-Tools-shared always exist.

# What Rust's standard library needs.
set(system_libraries -pthread ${CMAKE_DL_LIBS} m)

# Adds `target`, whose file is called after `name`, from the sources that follow.
function(spirula_library target kind name)
  add_library(${target} ${kind} ${ARGN})
  target_include_directories(${target} PUBLIC
    "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>"
    "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
  target_compile_features(${target} PRIVATE cxx_std_17)
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name}
    LINKER_LANGUAGE CXX
    POSITION_INDEPENDENT_CODE ON
    CXX_VISIBILITY_PRESET default)
  if(kind STREQUAL "SHARED" AND NOT APPLE)
    target_link_options(${target} PRIVATE LINKER:--gc-sections)
    set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH "$ORIGIN")
  endif()
endfunction()

# A library with the whole C interface, and the C++ classes that libspirv.hpp declares.
function(spirula_core target kind name)
  spirula_library(${target} ${kind} ${name} ${ARGN} "${rust_object}")
  target_link_libraries(${target} PRIVATE ${system_libraries})
  add_dependencies(${target} spirula-rust)
endfunction()

spirula_core(SPIRV-Tools-static STATIC SPIRV-Tools cpp/tools.cpp)
set(core_objects $<TARGET_OBJECTS:SPIRV-Tools-static>)
spirula_core(SPIRV-Tools-shared SHARED SPIRV-Tools-shared ${core_objects})
set(exported SPIRV-Tools-static SPIRV-Tools-shared SPIRV-Tools-opt SPIRV-Tools-link)

if(BUILD_SHARED_LIBS)
  set(kind SHARED)
  spirula_core(SPIRV-Tools SHARED SPIRV-Tools ${core_objects})
  list(APPEND exported SPIRV-Tools)
else()
  set(kind STATIC)
  add_library(SPIRV-Tools ALIAS SPIRV-Tools-static)
endif()

spirula_library(SPIRV-Tools-opt ${kind} SPIRV-Tools-opt cpp/optimizer.cpp cpp/passes.cpp)
target_link_libraries(SPIRV-Tools-opt PUBLIC SPIRV-Tools)
spirula_library(SPIRV-Tools-link ${kind} SPIRV-Tools-link cpp/linker.cpp)
# Clients that name only the linker rely on getting the optimizer with it.
target_link_libraries(SPIRV-Tools-link PUBLIC SPIRV-Tools-opt)

# An installation by itself also has the files of the other kind.
set(unexported)
if(is_top_level)
  if(BUILD_SHARED_LIBS)
    set(other_kind STATIC)
    set(other_core SPIRV-Tools-static)
  else()
    set(other_kind SHARED)
    set(other_core spirula-other-core)
    spirula_core(${other_core} SHARED SPIRV-Tools ${core_objects})
    list(APPEND unexported ${other_core})
  endif()
  foreach(part opt link)
    spirula_library(spirula-other-${part} ${other_kind} SPIRV-Tools-${part}
                    $<TARGET_OBJECTS:SPIRV-Tools-${part}>)
    target_link_libraries(spirula-other-${part} PRIVATE ${other_core})
    list(APPEND unexported spirula-other-${part})
  endforeach()
endif()
