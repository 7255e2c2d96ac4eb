<?xml version="1.0" encoding="UTF-8"?>
<!--
A Fast DDS profile for a process that PUBLISHES raw images, such as a camera driver:
    export FASTRTPS_DEFAULT_PROFILES_FILE=$(ros2 pkg prefix face_tracker_ros)/share/face_tracker_ros/config/large_images.xml
From Kilted on, the variable is FASTDDS_DEFAULT_PROFILES_FILE.
The stock shared-memory segment is smaller than one 640x480 colour image, so best effort loses most frames and
reliable delivery sends them again. This adds a large segment, and leaves the network settings as they are.
It holds two 1080p colour images; for 4K, make it 67108864. /dev/shm must have room for it.
-->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>large_segment</transport_id>
      <type>SHM</type>
      <segment_size>16777216</segment_size>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="large_images" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>large_segment</transport_id>
      </userTransports>
    </rtps>
  </participant>
</profiles>
