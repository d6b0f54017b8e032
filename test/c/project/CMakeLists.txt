cmake_minimum_required(VERSION 3.16)
project(finetune C)

find_package(Doppio 0.1 REQUIRED)
add_executable(finetune finetune.c)
target_link_libraries(finetune Doppio::doppio)
