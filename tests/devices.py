"""Stand-ins for a camera and for a stream server on loopback."""

import ssl
import threading
import time
from contextlib import contextmanager, suppress
from functools import partial
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer

import trustme

from tests.media import numbered


class StandInCamera:
    """Takes the place of `cv2.VideoCapture`. Like a driver, it queues the frames that nobody has read."""

    def __init__(self, fps=100, wakes_after=0):
        self.wakes_after = wakes_after
        self.fps, self.plugged, self.delivered, self.held = fps, True, 0, False
        self.opened_on = []

    def __call__(self, number, backend):
        self.opened_on.append(threading.current_thread())
        self.began, self.delivered, self.held = time.perf_counter(), 0, self.plugged
        return self

    def isOpened(self):
        return self.plugged

    def set(self, key, value):
        return True

    def get(self, key):
        return self.fps

    def read(self):
        if time.perf_counter() < self.began + self.wakes_after:
            return False, None
        time.sleep(max(0, self.began + self.delivered / self.fps - time.perf_counter()))
        self.delivered += 1
        return (
            (True, numbered((self.delivered - 1) % 256)[..., ::-1].copy()) if self.plugged else (False, None)
        )

    def release(self):
        self.held = False


@contextmanager
def stream_server(data, stall=False):
    """Serve `data`, then hang up or stall. The server's `requests` lists each Authorization header."""
    finished = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests.append(self.headers["Authorization"])
            self.send_response(200 if self.headers["Authorization"] else 401)
            self.send_header("WWW-Authenticate", 'Basic realm="camera"')
            self.end_headers()
            if self.headers["Authorization"]:
                with suppress(OSError):
                    self.wfile.write(data)
                finished.wait(20 if stall else 0)

        def log_message(self, *arguments):
            pass

    with _serving(ThreadingHTTPServer(("127.0.0.1", 0), Handler)) as server:
        server.requests = []
        server.url = f"http://admin:hunter2@127.0.0.1:{server.server_port}/live.ts"
        try:
            yield server
        finally:
            finished.set()


def https_server(folder):
    """Serve a folder, under a certificate from a new authority whose own is `authority.pem` there."""
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.cert_pem.write_to_path(folder / "authority.pem")
    authority.issue_cert("localhost").configure_cert(context)
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder))
    server.socket = context.wrap_socket(server.socket, server_side=True)
    server.url = f"https://localhost:{server.server_port}"
    return _serving(server)


@contextmanager
def _serving(server):
    thread = threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True)
    thread.start()
    try:
        yield server
    finally:
        server.shutdown()
        server.server_close()
        thread.join()
