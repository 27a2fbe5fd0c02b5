# Without MPI the layer is built all the same, for groups of one process. With it, only its header is needed
# here: the library is opened when a group starts, so a program that is run alone never loads it.
reel_layer(distributed USES nn)
target_link_libraries(reel_distributed PRIVATE ${CMAKE_DL_LIBS})

set(REEL_HAS_MPI OFF CACHE INTERNAL "")
if(REEL_MPI AND NOT CMAKE_CROSSCOMPILING)
  find_package(MPI QUIET COMPONENTS CXX)
endif()
if(NOT REEL_MPI OR NOT MPI_CXX_FOUND OR NOT (MPI_mpi_LIBRARY OR MPI_mpich_LIBRARY))
  message(STATUS "Training on several processes is not built: MPI is off, or was not found")
  return()
endif()
set(REEL_HAS_MPI ON CACHE INTERNAL "")

# libmpi.so.40, since libmpi.so comes only with the headers.
set(library ${MPI_mpi_LIBRARY})
if(NOT library)
  set(library ${MPI_mpich_LIBRARY})
endif()
file(REAL_PATH ${library} library)
string(REGEX REPLACE "(\\.so\\.[0-9]+)[.0-9]*$" "\\1" library ${library})

target_include_directories(reel_distributed SYSTEM PRIVATE ${MPI_CXX_INCLUDE_DIRS})
set_source_files_properties(src/mpi/library.cpp src/mpi/mpi_transport.cpp PROPERTIES COMPILE_DEFINITIONS
                            "REEL_MPI_LIBRARY=\"${library}\";OMPI_SKIP_MPICXX;MPICH_SKIP_MPICXX")
