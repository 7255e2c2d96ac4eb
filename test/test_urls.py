"""Videos and cameras on the network, from servers on this machine."""

import base64
import re
import shutil
import socketserver
import ssl
import struct
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import cv2
import pytest
from command_samples import column, images, numbers, packets_of, read, run, track, write_video

from face_tracker_ros import InputError
from face_tracker_ros.recordings.urls import shown
from face_tracker_ros.recordings.video import container

pytestmark = pytest.mark.usefixtures("in_scratch")

LOGIN = "admin:secret"


@contextmanager
def serving(answer, tls=None):
    """`answer(request, write)` gets each request that carries the password, and is true to keep the connection."""

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            with suppress(OSError):
                while request := b"".join(iter(lambda: self.rfile.readline().strip(b"\r\n") + b"\n", b"\n")).decode():
                    if base64.b64encode(LOGIN.encode()).decode() not in request:
                        reply(request, self.wfile.write, "401 Unauthorized", 'WWW-Authenticate: Basic realm="x"')
                    elif not answer(request, self.wfile.write):
                        return

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"{LOGIN}@127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()


def reply(request, write, status, *headers, body=b"", sized=True):
    lines = [f"{request.splitlines()[0].split()[-1]} {status}", *re.findall("CSeq: .*", request), *headers]
    write("\r\n".join([*lines, *[f"Content-Length: {len(body)}"] * sized, "", ""]).encode() + body)


def file_server(data, sent=None):
    def answer(request, write):
        reply(request, write, "200 OK", f"Content-Length: {len(data)}", body=data[:sent], sized=False)

    return answer


def test_a_file_over_http_gives_the_same_rows_and_its_password_is_nowhere():
    local = track(write_video("drive.mp4"))
    with serving(file_server(Path("drive.mp4").read_bytes())) as host:
        printed = run("track", f"http://{host}/clips/drive.mp4?token=secret", "--out", "out.csv")
    assert read() == local and "secret" not in printed and len(list(Path().iterdir())) == 2


def test_a_download_that_breaks_off_is_damage():
    start = packets_of(write_video("drive.mp4", images(4)))[24].pos
    with serving(file_server(Path("drive.mp4").read_bytes(), start)) as host:
        printed = run("track", f"http://{host}/drive.mp4", "--out", "out.csv", status=3)
    assert len(read()) == 24 and "drive.mp4 is damaged from 0.767 s" in printed and "secret" not in printed


def test_an_http_camera_gets_the_time_of_day_and_a_stall_keeps_the_recording(monkeypatch):
    monkeypatch.setattr(container, "NETWORK_TIMEOUT_S", 2)
    jpeg = cv2.imencode(".jpg", images()[0])[1].tobytes()
    done = threading.Event()

    def answer(request, write):
        reply(request, write, "200 OK", "Content-Type: multipart/x-mixed-replace; boundary=next", sized=False)
        write(b"--next\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%b\r\n" % (len(jpeg), jpeg) * 12)
        done.wait(60)

    start_s = time.time()
    with serving(answer) as host:
        printed = run("track", f"http://{host}/video", "--out", "out.csv", status=3)
        done.set()
    stamps = numbers(read(), "stamp")
    assert column(read(), "state") == ["tracking"] * 12 and start_s < stamps.min() < stamps.max() < time.time()
    assert "stopped sending" in printed


def test_an_rtsp_camera():
    packets = packets_of(write_video("drive.h264", images(3), options={"x264-params": "slice-max-size=1400"}))
    description = b"v=0\r\ns=x\r\nt=0 0\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=control:video\r\n"

    def answer(request, write):
        headers = "Session: 1", "Transport: RTP/AVP/TCP;unicast;interleaved=0-1"
        reply(request, write, "200 OK", *headers, body=description if request.startswith("DESCRIBE") else b"")
        if not request.startswith("PLAY"):
            return True
        units = [(i, unit) for i, data in enumerate(packets) for unit in re.split(b"\0?\0\0\1", bytes(data)) if unit]
        for number, (index, unit) in enumerate(units):
            write(struct.pack(">cBHBBHII", b"$", 0, 12 + len(unit), 0x80, 96, number, 3000 * (index + 1), 1) + unit)
        return False

    with serving(answer) as host:
        printed = run("track", f"rtsp://{host}/user=admin&password=secret", "--out", "out.csv")
    rows = read()
    assert column(rows, "state") == ["tracking"] * 24
    assert numbers(rows, "stamp").ravel() == pytest.approx([index / 30 for index in range(24)], abs=1e-3)
    assert "secret" not in printed + Path("out.csv").read_text()


def test_a_refusal_names_the_cause_and_not_the_password():
    with serving(file_server(b"")) as host, pytest.raises(InputError, match="401") as refusal:
        track(f"http://{host.replace('secret', 'secrte')}/drive.mp4")
    with pytest.raises(InputError, match="Connection refused") as closed:
        track(f"rtsp://{host}/stream")
    assert "secr" not in f"{refusal.value}{closed.value}"


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl makes the certificate")
def test_https_needs_a_certificate_that_is_trusted(monkeypatch):
    request = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out own.pem -subj /CN=localhost"
    subprocess.run(request.split(), check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("own.pem", "key.pem")
    with serving(file_server(Path(write_video("drive.mp4")).read_bytes()), tls) as host:
        url = f"https://{host.replace('127.0.0.1', 'localhost')}/drive.mp4"
        with pytest.raises(InputError, match="certificate"):
            track(url)
        monkeypatch.setenv("SSL_CERT_FILE", "own.pem")
        assert len(track(url)) == 8


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("rtsp://admin:se@cr/e#t@camera:554/h264", "rtsp://camera:554"),
        ("rtsp://camera/user=admin&password=secret&stream=0.sdp", "rtsp://camera"),
        ("https://host/secret/drive.mp4?signature=secret.abc", "https://host/drive.mp4"),
        ("http://[::1]:8080/video?password=a/secret.txt", "http://[::1]:8080"),
        ("http://camera/video?user=admin&password=my@secret", "http://..."),
    ],
)
def test_a_url_is_shown_without_its_secrets(url, expected):
    assert shown(url) == expected
