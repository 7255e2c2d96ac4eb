from face_tracker_ros.cli import console
from face_tracker_ros.cli.interruption import unwind_on_signals
from face_tracker_ros.demo.isolation import isolate


def main() -> None:
    isolate()
    from face_tracker_ros.demo.command import demo

    unwind_on_signals()
    console.show_warnings()
    console.run(demo, "scripts/demo")


main()
