from face_tracker_ros.cli.main import main

main()
