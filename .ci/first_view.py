"""Use an installed segsight as a newcomer first does: start the dashboard, open its link, and score the sample."""

import socket
import subprocess
import sys
import urllib.request
from pathlib import Path

with socket.socket() as probe:
    probe.bind(("127.0.0.1", 0))
    port = probe.getsockname()[1]

command = ["segsight", "view", "--no-browser", "--forget", "--port", str(port)]
with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as dashboard:
    try:
        link = next(line.strip() for line in dashboard.stdout or () if "?token=" in line)
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor())
        opener.open(link, timeout=60).close()
    finally:
        dashboard.terminate()

# Without a browser, no page is run. This compiles the kernels that the first page would.
brain = Path("sample_data/brain")
scoring = ["segsight", "score", brain / "reference.nii.gz", brain / "model_a.nii.gz", "--failures"]
subprocess.run(scoring, check=True, stdout=subprocess.DEVNULL)
if compiled := list(Path(sys.prefix).glob("lib/*/site-packages/segsight/**/*.nbi")):
    sys.exit(f"Compiled kernels were left in the package, such as {compiled[0]}.")
