name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ros:
    name: ROS 2 ${{ matrix.distro }}
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        distro: [humble, jazzy, kilted]
    container:
      image: ros:${{ matrix.distro }}-ros-base
      options: --shm-size 1g
    defaults:
      run:
        shell: bash
    env:
      PIP_BREAK_SYSTEM_PACKAGES: "1"
      DEBIAN_FRONTEND: noninteractive
    steps:
      - uses: actions/checkout@v4
        with:
          path: src/face_tracker_ros
      - name: Install the dependencies
        run: |
          apt-get update
          apt-get install --yes python3-pip
          # Left to itself, pip would upgrade NumPy to 2, which apt's OpenCV cannot load. Humble's transforms3d needs 1.23.
          pip install av distributed mcap onnxruntime pyarrow rosbags scikit-image zstandard \
            "numpy<2" "numpy<1.24; python_version<'3.11'"
          rosdep update --rosdistro "$ROS_DISTRO"
          rosdep install --from-paths src --ignore-src --default-yes
      - name: Build
        run: |
          # shellcheck source=/dev/null
          source "/opt/ros/$ROS_DISTRO/setup.bash"
          colcon build
      - name: Test
        run: |
          source install/setup.bash
          colcon test --event-handlers console_direct+ --return-code-on-test-failure
