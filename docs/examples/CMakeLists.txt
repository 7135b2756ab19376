# cmake -S . -B build -DCMAKE_PREFIX_PATH=$HOME/.local && cmake --build build
cmake_minimum_required(VERSION 3.13)
project(kerf_examples C)
find_package(kerf 0.1 REQUIRED)

add_executable(query query.c)
target_link_libraries(query kerf::kerf)

add_executable(query_static query.c)
target_link_libraries(query_static kerf::static)

add_executable(tune tune.c)
target_link_libraries(tune kerf::tune)
