"""Prompt OpenCode's server as its terminal interface does, and stay for a number of stops.

Unlike `opencode run`, the server outlives a stop, so the plugin can prompt the agent again.
Arguments: the prompt, and the number of stops.
"""

import json
import subprocess
import sys
from urllib.request import Request, urlopen

URL = "http://127.0.0.1:4096"


def post(path, **body):
    request = Request(URL + path, json.dumps(body).encode(), {"Content-Type": "application/json"})
    return urlopen(request, timeout=120)


def converse(prompt, stops):
    stream = urlopen(f"{URL}/event", timeout=120)
    session = json.load(post("/session"))["id"]
    post(f"/session/{session}/prompt_async", parts=[{"type": "text", "text": prompt}])
    for line in stream:
        event = json.loads(line.removeprefix(b"data:")) if line.startswith(b"data:") else {}
        if event.get("type") == "tui.toast.show":
            print(event["properties"]["message"])
        if event.get("type") == "session.idle" and not (stops := stops - 1):
            post("/global/dispose")  # It waits for the plugin's last answer.
            return


if __name__ == "__main__":
    with subprocess.Popen(["opencode", "serve", "--port=4096"], stdout=subprocess.PIPE) as server:
        try:
            next(line for line in server.stdout if b"listening" in line)
            converse(sys.argv[1], int(sys.argv[2]))
        finally:
            server.terminate()
