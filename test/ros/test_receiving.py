"""What the node assumes of rclpy's private parts, and of the form in which images are serialised."""

from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rclpy.serialization import serialize_message
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header
from std_srvs.srv import Trigger

from face_tracker_ros import InputError
from face_tracker_ros.demo import replay
from face_tracker_ros.ros.receiving import spin, take
from face_tracker_ros.ros.serialised import read_image

NAMES = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=9)


@pytest.fixture
def peer():
    with closing(replay.Peer()) as peer:
        yield peer


def test_a_subscriptions_handle_gives_the_serialised_message_and_a_dictionary_or_none(peer):
    subscription = peer.node.create_subscription(Header, "taken", lambda _: None, 1)
    assert take(subscription) is None
    publisher, message = peer.node.create_publisher(Header, "taken", 1), replay.header(5)
    data, info = next(filter(None, (publisher.publish(message) or take(subscription) for _ in range(10**6))))
    assert data[4:].startswith(serialize_message(message)[4:16]) and isinstance(info, dict)


def test_a_kept_wait_set_wakes_for_subscriptions_timers_and_services(peer):
    node, heard = peer.node, {}
    node.create_subscription(Header, "spun", lambda data, info: heard.update(raw=type(data)), 1, raw=True)
    node.create_subscription(Header, "spun", lambda message: heard.update(plain=type(message)), 1)
    node.create_service(Trigger, "spun", lambda request, response: heard.update(service=type(request)) or response)
    publisher, client, ticks = node.create_publisher(Header, "spun", 1), node.create_client(Trigger, "spun"), []
    node.create_timer(0.02, lambda: publisher.publish(Header()) or ticks.append(client.call_async(Trigger.Request())))
    spin(node, lambda: len(heard) == 3 or len(ticks) > 1000)
    assert heard == {"raw": bytes, "plain": Header, "service": Trigger.Request}


@settings(derandomize=True, database=None, deadline=None, max_examples=50)
@given(NAMES, NAMES, st.binary(max_size=20), st.booleans())
def test_an_image_is_read_as_rclpy_wrote_it_and_any_cut_is_survived(frame, name, pixels, compressed):
    fields = (
        {"format": name} if compressed else {"height": 3, "width": 5, "encoding": name, "is_bigendian": 1, "step": 7}
    )
    message = (CompressedImage if compressed else Image)(header=replay.header(10**10 + 7, frame), data=pixels, **fields)
    data = serialize_message(message)
    assert read_image(data, compressed, "none")._asdict() == fields | {
        "header": (10, 7, frame or "none"),
        "data": pixels,
    }
    for length in range(len(data)):
        try:
            assert pixels.startswith(read_image(data[:length], compressed, "").data)
        except InputError as error:
            assert "cut off" in str(error)
