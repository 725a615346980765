# Builds the cpu back end. Without a C++ compiler the package still installs, with cuda and numpy.
cmake_minimum_required(VERSION 3.18)
project(gpu_equity LANGUAGES NONE)

option(REQUIRE_CPU_BACKEND "Fail if the cpu back end cannot be built" OFF)

include(CheckLanguage)
check_language(CXX)
if(CMAKE_CXX_COMPILER)
  enable_language(CXX)
  find_package(Python 3.11 COMPONENTS Interpreter Development.Module)
endif()
if(NOT CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang" OR NOT Python_Development.Module_FOUND)
  if(REQUIRE_CPU_BACKEND)
    message(FATAL_ERROR "The cpu back end needs GCC or Clang, and Python's headers.")
  endif()
  message(WARNING "The cpu back end is left out: it needs GCC or Clang, and Python's headers.")
  return()
endif()

execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
  OUTPUT_STRIP_TRAILING_WHITESPACE OUTPUT_VARIABLE nanobind_ROOT)
find_package(nanobind CONFIG REQUIRED)
nanobind_add_module(_native gpu_equity/kernels/host/module.cpp)

file(GLOB kernel_files CONFIGURE_DEPENDS gpu_equity/kernels/src/kernels/*.h)

# The kernels take nearly all of the time, and do not depend on Python. With paths relative to the
# source, ccache finds them again when pip builds another copy of it.
find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${CMAKE_SOURCE_DIR} ${CCACHE})
endif()

set(ONLY_VARIANT "" CACHE STRING "Build the kernels for portable, avx2 or avx512 alone")
if(ONLY_VARIANT)
  target_compile_definitions(_native PRIVATE ONLY_VARIANT="${ONLY_VARIANT}")
endif()

function(add_variant name)
  if(ONLY_VARIANT AND NOT ONLY_VARIANT STREQUAL name)
    return()
  endif()
  foreach(file ${kernel_files})
    get_filename_component(stem ${file} NAME_WE)
    set(object ${stem}_${name})
    add_library(${object} OBJECT gpu_equity/kernels/host/variant.cpp)
    set_target_properties(${object} PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_STANDARD 17)
    target_include_directories(${object} PRIVATE gpu_equity/kernels/src)
    target_compile_definitions(${object} PRIVATE VARIANT=${name} KERNEL_FILE="kernels/${stem}.h")
    # No fused multiply-add, here or on the GPU: both must round alike.
    target_compile_options(${object} PRIVATE -ffp-contract=off -fvisibility=hidden ${ARGN})
    target_link_libraries(_native PRIVATE ${object})
  endforeach()
endfunction()

add_variant(portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(avx2 -mavx2 -mbmi -mbmi2 -mpopcnt)
  add_variant(avx2 -DLANES_AVX2 ${avx2})
  add_variant(avx512 -DLANES_AVX512 ${avx2} -mavx512f -mavx512bw -mavx512dq -mavx512vl)
  target_compile_definitions(_native PRIVATE X86_VARIANTS)
endif()

install(TARGETS _native LIBRARY DESTINATION gpu_equity/kernels)
