cmake_minimum_required(VERSION 3.20)
project(face_tracker_ros)

# colcon sets no build type, and unoptimised kernels are several times slower.
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(std_msgs REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter Development.Module)

rosidl_generate_interfaces(${PROJECT_NAME}
  msg/Attention.msg msg/Event.msg msg/Face.msg msg/FaceAttention.msg msg/Faces.msg msg/Quality.msg
  DEPENDENCIES builtin_interfaces geometry_msgs std_msgs)

# rosidl has made a Python package of this name already, so ament_python_install_package would clash.
# Coming after it, this also replaces its empty __init__.py.
ament_get_python_install_dir(python_dir)
install(DIRECTORY ${PROJECT_NAME}/ DESTINATION "${python_dir}/${PROJECT_NAME}"
  PATTERN "*.[ch]" EXCLUDE PATTERN "*.pyc" EXCLUDE PATTERN "*.pxd" EXCLUDE PATTERN "*.pyx" EXCLUDE PATTERN "*.so" EXCLUDE
  PATTERN "presets" EXCLUDE PATTERN "definitions" EXCLUDE)
# In the sources these two are links, through which pip packs the parameter files and the messages' definitions.
install(DIRECTORY config/ DESTINATION "${python_dir}/${PROJECT_NAME}/presets" FILES_MATCHING PATTERN "*.yaml")
install(DIRECTORY msg/ DESTINATION "${python_dir}/${PROJECT_NAME}/messages/definitions")

file(GLOB_RECURSE kernels RELATIVE "${PROJECT_SOURCE_DIR}" CONFIGURE_DEPENDS "${PROJECT_NAME}/*.pyx")
foreach(kernel ${kernels})
  get_filename_component(folder "${kernel}" DIRECTORY)
  get_filename_component(name "${kernel}" NAME_WE)
  string(MAKE_C_IDENTIFIER "${kernel}" target)
  add_custom_command(OUTPUT ${target}.c
    COMMAND Python3::Interpreter -m cython -3 "${PROJECT_SOURCE_DIR}/${kernel}" -o ${target}.c
    DEPENDS "${kernel}" VERBATIM)
  Python3_add_library(${target} MODULE WITH_SOABI ${target}.c)
  target_include_directories(${target} PRIVATE "${folder}")
  target_compile_options(${target} PRIVATE -O3 -fno-math-errno -fno-trapping-math)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY "kernels/${folder}")
  install(TARGETS ${target} DESTINATION "${python_dir}/${folder}")
endforeach()

function(install_entry_point name module)
  set(program "${PROJECT_BINARY_DIR}/programs/${name}")
  # The workers of `face-tracker batch` import this program, and must not run it.
  file(WRITE "${program}"
    "#!/usr/bin/env python3\nfrom ${module} import main\n\nif __name__ == '__main__':\n    raise SystemExit(main())\n")
  file(CHMOD "${program}" PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
  foreach(destination ${ARGN})
    install(PROGRAMS "${program}" DESTINATION ${destination})
  endforeach()
endfunction()
install_entry_point(face_tracker_node ${PROJECT_NAME}.ros.main lib/${PROJECT_NAME})
install_entry_point(face-tracker ${PROJECT_NAME}.cli.main lib/${PROJECT_NAME} bin)

install(DIRECTORY config launch DESTINATION share/${PROJECT_NAME})
install(FILES LICENSE NOTICE DESTINATION share/${PROJECT_NAME})

if(BUILD_TESTING)
  find_package(ament_cmake_pytest REQUIRED)
  # Not from the source folder, where Python would import a package without its kernels.
  ament_add_pytest_test(tests test TIMEOUT 1800 WORKING_DIRECTORY "${PROJECT_BINARY_DIR}"
    ENV RMW_IMPLEMENTATION=rmw_fastrtps_cpp APPEND_ENV "PYTHONPATH=${PROJECT_SOURCE_DIR}/test")
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
