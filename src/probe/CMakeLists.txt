file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(jobcard-probe MODULE ${sources})
target_link_libraries(jobcard-probe PRIVATE jobcard_inside Threads::Threads ${CMAKE_DL_LIBS})
target_compile_options(jobcard-probe PRIVATE -fno-exceptions -fno-rtti -fno-threadsafe-statics -fno-plt
  -fasynchronous-unwind-tables -ftls-model=initial-exec -include ${CMAKE_CURRENT_SOURCE_DIR}/old_libc.hpp)
# Every process of a job loads it, so it has as few pages and libraries as can be.
target_link_options(jobcard-probe PRIVATE -static-libgcc -Wl,--as-needed,--gc-sections,--no-undefined
  -Wl,-z,noseparate-code,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# The same place beside bin/ when built and when installed.
set_target_properties(jobcard-probe PROPERTIES CXX_VISIBILITY_PRESET hidden
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/jobcard LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
add_dependencies(jobcard jobcard-probe)
install(TARGETS jobcard-probe LIBRARY DESTINATION lib/jobcard)
