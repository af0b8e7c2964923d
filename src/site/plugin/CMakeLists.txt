install(PROGRAMS jobcard-mail DESTINATION libexec/jobcard)

find_path(spank_include slurm/spank.h)
if(NOT spank_include)
  message(STATUS "The Slurm plugin is left out: slurm/spank.h was not found (try -Dspank_include=SLURM_PREFIX/include)")
  return()
endif()

add_library(spank_jobcard MODULE spank.c spawn.c)
target_include_directories(spank_jobcard SYSTEM PRIVATE ${spank_include})
target_compile_definitions(spank_jobcard PRIVATE _GNU_SOURCE)
# Slurm loads it, and has no sanitizer's runtime.
target_compile_options(spank_jobcard PRIVATE -fno-sanitize=all)
target_link_options(spank_jobcard PRIVATE -fno-sanitize=all -Wl,--as-needed)
set_target_properties(spank_jobcard PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/jobcard)
install(TARGETS spank_jobcard LIBRARY DESTINATION lib/jobcard)

add_inner_program(jobcard-plugin attendant.cpp keeper.cpp main.cpp node_recorder.cpp plan_file.cpp)
target_link_libraries(jobcard-plugin PRIVATE jobcard_cli jobcard_compat)
