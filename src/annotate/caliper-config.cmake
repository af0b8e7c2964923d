# find_package(caliper) for jobcard's annotation library. Every path follows from where this file lies.
get_filename_component(caliper_INSTALL_PREFIX "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
set(caliper_INCLUDE_DIR "${caliper_INSTALL_PREFIX}/include")
set(caliper_LIB_DIR "${caliper_INSTALL_PREFIX}/lib")

if(NOT TARGET caliper)
  add_library(caliper SHARED IMPORTED)
  set_target_properties(caliper PROPERTIES IMPORTED_LOCATION "${caliper_LIB_DIR}/libcaliper.so.0"
                                           IMPORTED_SONAME libcaliper.so.0
                                           INTERFACE_INCLUDE_DIRECTORIES "${caliper_INCLUDE_DIR}")
endif()

# Early releases of Caliper kept MPI in a second library, which Kripke and LULESH still name.
if(NOT TARGET caliper-mpi)
  add_library(caliper-mpi INTERFACE IMPORTED)
  set_target_properties(caliper-mpi PROPERTIES INTERFACE_LINK_LIBRARIES caliper)
endif()
