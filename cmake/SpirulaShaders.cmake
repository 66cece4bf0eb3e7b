# spirula_add_shaders(<target> SOURCES <file>... [OPTIONS...]) compiles and optimizes shaders.
# docs/cmake.md has the options.
include_guard(GLOBAL)
cmake_policy(VERSION 3.21...3.31)

# Sets `result` to the program: that of a checkout which this build has as a subdirectory, the one
# that was installed with this file, or one on PATH.
function(_spirula_find_program result)
  if(TARGET spirula::spirula AND NOT SPIRULA_EXECUTABLE AND NOT CMAKE_CROSSCOMPILING)
    set(${result} "$<TARGET_FILE:spirula::spirula>" PARENT_SCOPE)
    return()
  endif()
  # This folder is cmake/ in a checkout or an archive, and otherwise share/cmake/spirula/.
  cmake_path(GET CMAKE_CURRENT_FUNCTION_LIST_DIR PARENT_PATH prefix)
  if(NOT CMAKE_CURRENT_FUNCTION_LIST_DIR MATCHES "/cmake$")
    cmake_path(GET prefix PARENT_PATH prefix)
    cmake_path(GET prefix PARENT_PATH prefix)
  endif()
  find_program(SPIRULA_EXECUTABLE spirula
    HINTS "${prefix}/bin" "${prefix}/Scripts" "${prefix}" PATHS "${prefix}/target/release"
    DOC "The program spirula" NO_CMAKE_FIND_ROOT_PATH REQUIRED)
  set(${result} "${SPIRULA_EXECUTABLE}" PARENT_SCOPE)
endfunction()

# Sets `result` to the compiler: `given`, which is a name or a path, or else the first that is found.
function(_spirula_find_compiler result given)
  set(where HINTS "$ENV{VULKAN_SDK}/bin" "$ENV{VULKAN_SDK}/Bin")
  if("$ENV{VULKAN_SDK}" STREQUAL "")
    set(where "")
  endif()
  list(APPEND where NO_CMAKE_FIND_ROOT_PATH REQUIRED)
  if(given STREQUAL "")
    find_program(SPIRULA_SHADER_COMPILER NAMES glslang glslangValidator glslc ${where}
                 DOC "glslang or glslc")
    set(given "${SPIRULA_SHADER_COMPILER}")
  elseif(given STREQUAL "glslang")
    set(given glslang glslangValidator)
  endif()
  # A full path may be of a program that this build makes.
  set(_spirula_compiler "${given}")
  if(NOT IS_ABSOLUTE "${given}")
    set(_spirula_compiler NOTFOUND)
    find_program(_spirula_compiler NAMES ${given} ${where} NO_CACHE)
  endif()
  set(${result} "${_spirula_compiler}" PARENT_SCOPE)
endfunction()

# Sets `result` to the flags that tell a compiler of this `kind` the target environment.
function(_spirula_target_flags result kind env)
  if(env MATCHES "^vulkan1\\.[0-4]$")
    set(glslang --target-env ${env})
    set(glslc --target-env=${env})
  elseif(env STREQUAL "vulkan1.1spv1.4")
    set(glslang --target-env vulkan1.1 --target-env spirv1.4)
    set(glslc --target-env=vulkan1.1 --target-spv=spv1.4)
  elseif(env STREQUAL "opengl4.5")
    set(glslang --target-env opengl)
    set(glslc --target-env=opengl)
  else()
    message(FATAL_ERROR "spirula_add_shaders: TARGET_ENV is `${env}`; choose from vulkan1.0 to "
                        "vulkan1.4, vulkan1.1spv1.4 and opengl4.5")
  endif()
  set(${result} ${${kind}} PARENT_SCOPE)
endfunction()

# Sets `result` to the path of `source` under the first of the folders after it that has it.
function(_spirula_relative_path result source)
  foreach(base IN LISTS ARGN)
    cmake_path(IS_PREFIX base "${source}" NORMALIZE is_inside)
    if(is_inside)
      file(RELATIVE_PATH relative "${base}" "${source}")
      set(${result} "${relative}" PARENT_SCOPE)
      return()
    endif()
  endforeach()
  message(FATAL_ERROR "spirula_add_shaders: ${source} is not under BASE_DIR, so its result has no "
                      "place under OUTPUT_DIR. Set BASE_DIR to a folder that has all the sources.")
endfunction()

function(spirula_add_shaders target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "EXCLUDE_FROM_ALL"
    "TARGET_ENV;COMPILER;BASE_DIR;OUTPUT_DIR;OUTPUTS_VARIABLE"
    "SOURCES;FLAGS;DEFINITIONS;INCLUDE_DIRECTORIES;COMPILE_OPTIONS;DEPENDS")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "spirula_add_shaders: unexpected arguments: ${arg_UNPARSED_ARGUMENTS}")
  elseif("${arg_SOURCES}" STREQUAL "")
    message(FATAL_ERROR "spirula_add_shaders: ${target} has no SOURCES")
  endif()
  if(NOT DEFINED arg_FLAGS AND NOT "FLAGS" IN_LIST arg_KEYWORDS_MISSING_VALUES)
    set(arg_FLAGS -O)
  endif()
  if("${arg_FLAGS};${arg_COMPILE_OPTIONS}" MATCHES "--target-env")
    message(FATAL_ERROR "spirula_add_shaders: give TARGET_ENV in place of the flag --target-env")
  endif()
  if(NOT DEFINED arg_TARGET_ENV)
    set(arg_TARGET_ENV vulkan1.0)
  endif()

  _spirula_find_program(spirula)
  _spirula_find_compiler(compiler "${arg_COMPILER}")
  cmake_path(GET compiler FILENAME name)
  string(TOLOWER "${name}" name)
  if(NOT name MATCHES "glslang|glslc")
    message(FATAL_ERROR "spirula_add_shaders: the compiler ${compiler} is not glslang or glslc")
  endif()
  set(kind "${CMAKE_MATCH_0}")
  _spirula_target_flags(target_flags ${kind} "${arg_TARGET_ENV}")

  if(DEFINED arg_BASE_DIR)
    cmake_path(ABSOLUTE_PATH arg_BASE_DIR NORMALIZE OUTPUT_VARIABLE bases)
  else()
    # Generated sources are in the build folder. One folder may hold the other: the inner is first.
    set(bases "${CMAKE_CURRENT_SOURCE_DIR}" "${CMAKE_CURRENT_BINARY_DIR}")
    list(SORT bases ORDER DESCENDING)
  endif()
  set(folder "${arg_OUTPUT_DIR}")
  cmake_path(ABSOLUTE_PATH folder BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" NORMALIZE)

  set(sources "")
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    list(APPEND sources "${source}")
  endforeach()
  list(REMOVE_DUPLICATES sources)

  set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/SpirulaBuildShader.cmake")
  set(outputs "")
  foreach(source IN LISTS sources)
    _spirula_relative_path(relative "${source}" ${bases})
    cmake_path(APPEND folder "${relative}.spv" OUTPUT_VARIABLE output)
    # Two rules for one file would race, and CMake does not notice that across folders.
    string(SHA1 key "${output}")
    get_property(owner GLOBAL PROPERTY _spirula_owner_${key})
    if(NOT "${owner}" STREQUAL "")
      message(FATAL_ERROR "spirula_add_shaders: ${owner} already makes ${output}. "
                          "Give ${target} another OUTPUT_DIR.")
    endif()
    set_property(GLOBAL PROPERTY _spirula_owner_${key} "${target}")
    # The files on the way stay out of OUTPUT_DIR, which can then be installed as a whole.
    set(work "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}.spirula/$<CONFIG>/${relative}")
    add_custom_command(OUTPUT "${output}"
      COMMAND "${CMAKE_COMMAND}" "-Dsource=${source}" "-Doutput=${output}" "-Dwork=${work}"
              "-Dkind=${kind}" "-Dcompiler=${compiler}"
              "-Doptions=${target_flags};${arg_COMPILE_OPTIONS}"
              "-Ddefinitions=${arg_DEFINITIONS}" "-Dincludes=${arg_INCLUDE_DIRECTORIES}"
              "-Dspirula=${spirula}" "-Dflags=--target-env=${arg_TARGET_ENV};${arg_FLAGS}"
              -P "${script}"
      DEPENDS "${source}" "${compiler}" "${spirula}" "${script}" ${arg_DEPENDS}
      DEPFILE "${work}.d"
      WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
      COMMENT "Building shader ${relative} of ${target}"
      VERBATIM)
    list(APPEND outputs "${output}")
  endforeach()

  if(arg_EXCLUDE_FROM_ALL)
    add_custom_target(${target} DEPENDS ${outputs})
  else()
    add_custom_target(${target} ALL DEPENDS ${outputs})
  endif()
  if(DEFINED arg_OUTPUTS_VARIABLE)
    set(${arg_OUTPUTS_VARIABLE} "${outputs}" PARENT_SCOPE)
  endif()
endfunction()
