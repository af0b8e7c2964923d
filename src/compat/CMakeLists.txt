# EAR's files, which the Slurm plugin writes too.
add_library(jobcard_compat STATIC ear_csv.cpp ear_files.cpp)
target_link_libraries(jobcard_compat PUBLIC jobcard_inquiry PRIVATE jobcard_views fmt::fmt-header-only)
