# The Caliper-compatible library that applications link.
set(caliper_version 2.14.0)
set(caliper_prefix lib/jobcard/caliper)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(caliper SHARED ${sources})
target_include_directories(caliper PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                          $<INSTALL_INTERFACE:${caliper_prefix}/include>)
target_compile_options(caliper PRIVATE -fno-plt -fno-semantic-interposition -falign-functions=64
                                       -fvisibility=hidden -fvisibility-inlines-hidden)
set_target_properties(jobcard_model PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(caliper PRIVATE jobcard_inside jobcard_segments jobcard_model Threads::Threads ${CMAKE_DL_LIBS})
# Our libstdc++ stays hidden inside, whichever the application has. Its imports point at our hooks, so we never unload.
target_link_options(caliper PRIVATE -static-libstdc++ -static-libgcc -Wl,--gc-sections -Wl,--as-needed -Wl,-z,nodelete
                                    -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# Caliper's own is libcaliper.so.2, with another binary interface: the loader must not take one for the other.
set_target_properties(caliper PROPERTIES SOVERSION 0 LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map
                                         LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${caliper_prefix}/lib)

install(TARGETS caliper LIBRARY DESTINATION ${caliper_prefix}/lib)
install(DIRECTORY include DESTINATION ${caliper_prefix})

include(CMakePackageConfigHelpers)
write_basic_package_version_file(caliper-config-version.cmake VERSION ${caliper_version} COMPATIBILITY SameMajorVersion)
install(FILES caliper-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/caliper-config-version.cmake
        DESTINATION ${caliper_prefix}/share/cmake/caliper)

configure_file(caliper.pc.in caliper.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/caliper.pc DESTINATION ${caliper_prefix}/lib/pkgconfig)
