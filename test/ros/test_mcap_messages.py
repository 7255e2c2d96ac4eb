"""What `--out FILE.mcap` writes, read by rclpy and set beside what the node publishes for the same images."""

import json
from collections import defaultdict
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from ament_index_python import get_package_share_path
from bag_samples import PERIOD_NS, START_NS, write_bag
from command_samples import run, write_calibration
from mcap.reader import make_reader
from rclpy.serialization import deserialize_message
from ros_rig import frames

from face_tracker_ros.msg import Attention, Event


def read_back(path):
    found = defaultdict(list)
    with Path(path).open("rb") as file:
        for schema, channel, message in make_reader(file).iter_messages(log_time_order=False):
            package, _, name = schema.name.split("/")
            kind = getattr(import_module(f"{package}.msg"), name)
            found[channel.topic.rpartition("/")[2]].append(deserialize_message(message.data, kind))
            described = get_package_share_path(package) / "msg" / f"{name}.json"
            if described.exists():  # Humble has no type hashes.
                hashes = {
                    item["type_name"]: item["hash_string"] for item in json.loads(described.read_text())["type_hashes"]
                }
                assert channel.metadata["topic_type_hash"] == hashes[schema.name]
    return found


def leaves(value):
    """Every number and text in a message, but for its ids, which no two trackers share."""
    if hasattr(value, "get_fields_and_field_types"):
        for name in value.get_fields_and_field_types():
            yield from leaves(getattr(value, name)) if name != "id" else ()
    elif isinstance(value, str) or np.isscalar(value):
        yield value
    else:
        for item in value:
            yield from leaves(item)


def test_rclpy_reads_back_each_message_as_the_node_sends_it(start, in_scratch):
    pictures = [frame.image for frame in frames()[10:44:2] + frames()[44:10:-3]] + [frames()[0].image * 0] * 2
    calibration = Path(write_calibration()).resolve()
    write_bag("bag", pictures=pictures, encoding="bgr8", frame_id="cabin", focal_px=None)
    run("track", "bag", "--out", "out.mcap", "--camera", calibration, "--set", "min_away_s=0.1")
    written = read_back("out.mcap")

    node = start("-p", "min_away_s:=0.1", "-p", f"calibration_file:={calibration}", connect=False)
    sent = {"faces": node.faces, "pose": node.poses, "quality": node.qualities, "tf": node.tf}
    sent |= {"attention": node.listen(Attention, "face_tracker/attention")}
    sent |= {"events": node.listen(Event, "face_tracker/events")}
    node.plug()
    node.stream(pictures, lambda: all(sent.values()))
    node.settle()
    for messages in sent.values():
        messages.clear()
    sent["faces"] = [node.send(image, START_NS + index * PERIOD_NS, "cabin") for index, image in enumerate(pictures)]
    assert written.keys() == sent.keys()
    assert node.wait(lambda: all(len(sent[topic]) >= len(written[topic]) for topic in sent))
    for topic, messages in written.items():
        for message, published in zip(messages, sent[topic], strict=False):
            assert list(leaves(message)) == pytest.approx(list(leaves(published)), abs=1e-6), topic
