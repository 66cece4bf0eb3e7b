# The target spirula-rust. It has cargo build the C interface and the program, and makes
# `rust_object` of the former.

find_program(SPIRULA_CARGO cargo HINTS "$ENV{CARGO_HOME}/bin" "$ENV{HOME}/.cargo/bin" REQUIRED
             NO_CMAKE_FIND_ROOT_PATH)
# It does not follow CMAKE_BUILD_TYPE: who debugs a client still wants a fast optimizer.
set(SPIRULA_CARGO_PROFILE release CACHE STRING "Cargo's profile: release, quick or dev")
set(SPIRULA_CARGO_TARGET "" CACHE STRING "Rust's target triple, for cross-compiling")
set(SPIRULA_CARGO_TARGET_DIR "${CMAKE_CURRENT_BINARY_DIR}/cargo" CACHE PATH "Where cargo builds")

if(CMAKE_CROSSCOMPILING AND NOT SPIRULA_CARGO_TARGET)
  message(FATAL_ERROR "Cross-compiling needs Rust's target triple in SPIRULA_CARGO_TARGET")
endif()

# One call of cargo for both, so that their long link-time optimizations run side by side.
set(cargo_arguments build --locked --package spirula-capi --profile "${SPIRULA_CARGO_PROFILE}"
                    --target-dir "${SPIRULA_CARGO_TARGET_DIR}")
set(cargo_output "${SPIRULA_CARGO_TARGET_DIR}")
if(SPIRULA_CARGO_TARGET)
  list(APPEND cargo_arguments --target "${SPIRULA_CARGO_TARGET}")
  string(APPEND cargo_output "/${SPIRULA_CARGO_TARGET}")
endif()
if(SPIRULA_CARGO_PROFILE STREQUAL "dev")
  string(APPEND cargo_output /debug)
else()
  string(APPEND cargo_output "/${SPIRULA_CARGO_PROFILE}")
endif()

set(copy_program)
set(program_copy)
if(NOT SPIRV_SKIP_EXECUTABLES)
  list(APPEND cargo_arguments --package spirula-cli)
  set(program_copy "${program_folder}/spirula")
  set(copy_program
      COMMAND "${CMAKE_COMMAND}" -E copy_if_different "${cargo_output}/spirula" "${program_folder}")
endif()

# Cargo knows when its work is stale, so it always runs. Make does not lend it the job server.
set(rust_archive "${cargo_output}/libspirula_capi.a")
add_custom_target(spirula-cargo
  COMMAND "${CMAKE_COMMAND}" -E env --unset=MAKEFLAGS --unset=MFLAGS
          "${SPIRULA_CARGO}" ${cargo_arguments}
  ${copy_program}
  BYPRODUCTS "${rust_archive}" ${program_copy}
  WORKING_DIRECTORY "${workspace}"
  USES_TERMINAL VERBATIM)

if(NOT SPIRV_SKIP_EXECUTABLES)
  file(MAKE_DIRECTORY "${program_folder}")
  add_executable(spirula::spirula IMPORTED GLOBAL)
  set_target_properties(spirula::spirula PROPERTIES IMPORTED_LOCATION "${program_copy}")
  add_dependencies(spirula::spirula spirula-cargo)
  foreach(program IN LISTS programs)
    file(CREATE_LINK spirula "${program_folder}/${program}" SYMBOLIC)
    add_executable(${program} IMPORTED GLOBAL)
    set_target_properties(${program} PROPERTIES IMPORTED_LOCATION "${program_folder}/${program}")
    add_dependencies(${program} spirula-cargo)
  endforeach()
endif()

# The archive becomes one object, which a library of either kind takes as a source. So
# libSPIRV-Tools.a is complete by itself, as builds that name it by hand expect. The linker takes
# from the archive what the functions of the two C headers need.
set(c_headers "${here}/include/spirv-tools/libspirv.h" "${here}/cpp/bridge.h")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${c_headers})
set(roots)
foreach(header IN LISTS c_headers)
  file(READ "${header}" text)
  string(REGEX MATCHALL "(spv|spirula)[A-Z][A-Za-z0-9]+\\(" functions "${text}")
  list(APPEND roots ${functions})
endforeach()
list(TRANSFORM roots REPLACE "\\(" "")

set(rust_object "${CMAKE_CURRENT_BINARY_DIR}/spirula.o")
if(APPLE)
  list(TRANSFORM roots PREPEND "-u;_")
  set(hide_the_rest)
else()
  list(TRANSFORM roots PREPEND "-u;")
  # Rust's standard library must not meet another copy in the client, nor replace functions of its
  # libm. A local symbol cannot be in a group, and old tools choke on newer LLVM's bitcode.
  set(hide_the_rest
      COMMAND "${CMAKE_OBJCOPY}" --wildcard --keep-global-symbol=spv* --keep-global-symbol=spirula*
              --remove-section=.group --remove-section=.llvmbc --remove-section=.llvmcmd
              "${rust_object}")
endif()
add_custom_command(OUTPUT "${rust_object}"
  COMMAND "${CMAKE_LINKER}" -r -S ${roots} "${rust_archive}" -o "${rust_object}"
  ${hide_the_rest}
  DEPENDS "${rust_archive}" ${c_headers}
  VERBATIM)
add_custom_target(spirula-rust DEPENDS "${rust_object}")
add_dependencies(spirula-rust spirula-cargo)
