# The tests compile these themselves, as a user would, against the installed library. This is for the linter.
# Users' programs may be of older standards than ours.
set(CMAKE_C_STANDARD 17)
set(CMAKE_CXX_STANDARD 17)
find_program(mpi_wrapper mpicc.mpich REQUIRED)
execute_process(COMMAND ${mpi_wrapper} -show OUTPUT_VARIABLE mpi_command)
string(REGEX MATCH "-I([^ ]+)" mpi_include_flag "${mpi_command}")

add_library(annotated_programs OBJECT EXCLUDE_FROM_ALL marks.c ranks.c other_tool.c classes.cpp scopes.cpp loops.cpp
                                                       ${PROJECT_SOURCE_DIR}/bench/annotation_cost.cpp)
target_include_directories(annotated_programs SYSTEM PRIVATE ${CMAKE_MATCH_1} ${PROJECT_SOURCE_DIR}/src/annotate/include)
target_compile_definitions(annotated_programs PRIVATE _GNU_SOURCE)
