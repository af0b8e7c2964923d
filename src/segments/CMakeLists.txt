# Readers of segments. The annotation library carries them too, so they are position-independent.
add_library(jobcard_segments STATIC region_tree.cpp)
target_include_directories(jobcard_segments PUBLIC ${PROJECT_SOURCE_DIR}/src)
set_target_properties(jobcard_segments PROPERTIES POSITION_INDEPENDENT_CODE ON)
