"""Record the real endpoint's replies to changed prompts. Empty recorded.jsonl first to record them all afresh."""

import json
import os
import tempfile
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

from real import serving
from replay import KEY, RECORDED, TASKS, Answer, Replay, Request

from fuzzeval.tui.cli.main import execute

_RUNS = (
    ["-n2", "--max-tokens=60"],
    ["--max-tokens=40", "--api=completions", "--task=Easy/add", "--task=Easy/square"],
)


def main():
    recordings = {}

    def forward(request):
        key = (request.path, request.prompt, request.body.get("seed"))
        for old in replay.recordings:
            if (old["path"], old["prompt"], old["seed"]) == key:
                recordings[key] = Answer(old["status"], old["body"])
        if key not in recordings:
            with closing(HTTPConnection("127.0.0.1", port)) as connection:
                headers = {"Authorization": request.headers["authorization"], "Content-Type": "application/json"}
                connection.request("POST", request.path, json.dumps(request.body), headers)
                response = connection.getresponse()
                recordings[key] = Answer(response.status, json.load(response, object_hook=_trimmed))
        return recordings[key]

    os.environ["OPENAI_API_KEY"] = KEY
    RECORDED.touch()
    with tempfile.TemporaryDirectory() as folder, serving(Path(folder, "log")) as port, Replay() as replay:
        replay.rule = forward
        for number, flags in enumerate(_RUNS):
            where = [f"--base-url={replay.url}", "--model=smol", f"--out={folder}/{number}.jsonl"]
            assert execute(["generate", str(TASKS), *where, "--seed=0", "--concurrency=1", *flags]) == 0
        for path, key, prompt in (("/v1", "wrong", "hello"), ("/v2", KEY, "hello"), ("/v1", KEY, "1 " * 3000)):
            body = {"messages": [{"role": "user", "content": prompt}]}
            forward(Request(f"{path}/chat/completions", {"authorization": f"Bearer {key}"}, body))
    with RECORDED.open("w", encoding="utf-8") as file:
        for (path, prompt, seed), answer in recordings.items():
            row = {"path": path, "prompt": prompt if answer.status == 200 else None, "seed": seed}
            print(json.dumps(row | {"status": answer.status, "body": answer.body}, separators=(",", ":")), file=file)


def _trimmed(value):
    """The alternatives to each token would double the file."""
    return {name: item for name, item in value.items() if name not in ("top_logprobs", "timings")}


if __name__ == "__main__":
    main()
