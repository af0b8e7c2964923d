# What the probe and the annotation library share. It needs only libc.
add_library(jobcard_inside STATIC dynamic_section.cpp hand_over.cpp imports.cpp loaded_object.cpp mpi_library.cpp)
target_include_directories(jobcard_inside PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_compile_options(jobcard_inside PRIVATE -fno-exceptions -fno-rtti -fno-threadsafe-statics)
set_target_properties(jobcard_inside PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
