cmake_minimum_required(VERSION 4.4)
project(jobcard VERSION 0.1.0 LANGUAGES C CXX)

# Clang builds only the fuzzers.
set(oldest_GNU 16)
set(oldest_Clang 22)
if(CMAKE_CXX_COMPILER_VERSION VERSION_LESS "${oldest_${CMAKE_CXX_COMPILER_ID}}")
  message(FATAL_ERROR "jobcard needs GCC ${oldest_GNU}, and ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}. "
                      "Name a newer one in CC and CXX, and configure with --fresh. docs/install.md says how to get it.")
endif()

option(JOBCARD_DEVELOPER "Build the tests and their programs, with warnings as errors" OFF)
option(JOBCARD_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(JOBCARD_FUZZ "Build for libFuzzer, with Clang" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 23)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
find_package(Threads REQUIRED)

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wsign-conversion)
add_compile_options(-ffunction-sections -fdata-sections)
if(JOBCARD_DEVELOPER AND NOT JOBCARD_SANITIZE)
  add_compile_options(-Werror)
endif()
if(JOBCARD_SANITIZE)
  # GCC's warnings are unreliable once sanitizers have changed the code.
  set(CMAKE_CXX_FLAGS_RELEASE "-O1 -g1 -w -D_GLIBCXX_ASSERTIONS")
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()
if(JOBCARD_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

add_subdirectory(src)
add_subdirectory(packaging)

add_executable(uneven_work EXCLUDE_FROM_ALL examples/uneven_work.cpp)
target_link_libraries(uneven_work PRIVATE Threads::Threads)

if(JOBCARD_DEVELOPER)
  add_subdirectory(tests)
endif()
