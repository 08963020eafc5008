"""A tiny service for tests of its life: `stand_in.py PORT [WORD...]`. It needs no JDK."""

import os
import signal
import subprocess
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

port, words = int(sys.argv[1]), sys.argv[2:]
print("started with", words, "and", os.environ.get("DB_PASSWORD"), flush=True)
if "stubborn" in words:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
if "family" in words:  # A child, and a daemon that has left both its parent and its session.
    sleep = [sys.executable, "-c", "import time; time.sleep(120)"]
    detach = (
        f"import subprocess as s; print(s.Popen({sleep}, start_new_session=True, stdout=2).pid)"
    )
    pids = [os.getpid(), subprocess.Popen(sleep).pid]
    if sys.platform == "linux":
        pids.append(int(subprocess.check_output([sys.executable, "-c", detach])))
    Path("pids.tmp").write_text(" ".join(map(str, pids)))
    Path("pids.tmp").replace("pids")
probes = requests = 0
hoard = []


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        global probes, requests
        status = 200
        if self.path == "/ready":
            probes += 1
            status = 200 if probes > 3 else 503
        elif self.path.startswith("/work"):
            requests += 1
            print("serving", self.path, "after", probes, "probes", flush=True)
            if "fragile" in words and requests > 3:
                print("out of luck", flush=True)
                os._exit(7)
            if "hungry" in words:
                hoard.append(b"x" * 2**20)
            time.sleep(0.002)
        else:
            status = 404
        self.send_response(status)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *arguments):
        pass


ThreadingHTTPServer.request_queue_size = 128
ThreadingHTTPServer(("127.0.0.1", port), Handler).serve_forever()
