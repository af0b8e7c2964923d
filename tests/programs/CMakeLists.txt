# Programs for the command-line tests and the benchmark to record.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/programs)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/programs)
# They stand for users' programs, and the tests compile some with Debian's MPI wrappers and Clang too.
set(CMAKE_C_STANDARD 17)
add_compile_definitions(_GNU_SOURCE)
link_libraries(Threads::Threads)

foreach(name use_cpu use_memory use_threads catch_signals)
  add_executable(${name} ${name}.c)
endforeach()
add_library(faults MODULE faults.c)
add_library(mpi_stub MODULE mpi_stub.c)

foreach(name use_openmp misuse_cpus)
  add_executable(${name} ${name}.c)
  target_compile_options(${name} PRIVATE -fopenmp)
  target_link_options(${name} PRIVATE -fopenmp)
endforeach()

find_package(PkgConfig REQUIRED)
pkg_check_modules(openmpi REQUIRED IMPORTED_TARGET ompi-c)
pkg_check_modules(mpich REQUIRED IMPORTED_TARGET mpich)
foreach(mpi openmpi mpich)
  add_executable(stuck_${mpi} get_stuck.c)
  target_compile_options(stuck_${mpi} PRIVATE -g -fopenmp)
  target_link_libraries(stuck_${mpi} PRIVATE PkgConfig::${mpi} -fopenmp)
  foreach(name use misuse)
    add_executable(${name}_${mpi} ${name}_mpi.c)
    target_link_libraries(${name}_${mpi} PRIVATE PkgConfig::${mpi})
  endforeach()
endforeach()
add_executable(use_loops use_loops.c)
target_link_libraries(use_loops PRIVATE PkgConfig::openmpi)
add_library(mpi_tool MODULE mpi_tool.c)
target_link_libraries(mpi_tool PRIVATE PkgConfig::openmpi)

# The benchmark compiles these with each compiler. This is for the linter.
add_library(bench_programs OBJECT EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/bench/mpi_cost.c
                                                   ${PROJECT_SOURCE_DIR}/bench/thread_cost.c)
target_compile_options(bench_programs PRIVATE -fopenmp)
target_link_libraries(bench_programs PRIVATE PkgConfig::openmpi)

# Stand-ins for the GPU vendors' libraries, under the names by which jobcard loads them.
function(add_gpu_stand_in name file_name)
  add_library(${name} MODULE ${name}.cpp)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  set_target_properties(${name} PROPERTIES OUTPUT_NAME ${file_name} SUFFIX .so.1)
endfunction()
add_gpu_stand_in(stand_in_nvml nvidia-ml)
add_gpu_stand_in(stand_in_sysman ze_loader)
add_executable(use_gpu use_gpu.cpp)

add_executable(use_files use_files.c)
add_executable(chase_pointers chase_pointers.c)
add_executable(grow_memory grow_memory.c)

add_executable(invent_landmarks invent_landmarks.cpp)
target_link_libraries(invent_landmarks PRIVATE jobcard_recording)
