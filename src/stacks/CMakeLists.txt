pkg_check_modules(libdw REQUIRED IMPORTED_TARGET libdw>=0.170)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(jobcard-stacks ${sources})
target_link_libraries(jobcard-stacks PRIVATE jobcard_collector PkgConfig::libdw)
target_link_options(jobcard-stacks PRIVATE -static-libstdc++ -static-libgcc -Wl,--gc-sections -Wl,--as-needed)
# The same place beside bin/ when built and when installed.
set_target_properties(jobcard-stacks PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/jobcard)
add_dependencies(jobcard jobcard-stacks)
install(TARGETS jobcard-stacks RUNTIME DESTINATION libexec/jobcard)
