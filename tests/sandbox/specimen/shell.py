import os
import sys
import time


def serve(link):
    """Run each piece of source that arrives, and answer with its `result` or the name of its exception."""
    while True:
        source, values = link.receive()
        scope = {"link": link, "os": os, "sys": sys, "time": time, "result": "ok", **values}
        try:
            exec(source, scope)
        except Exception as error:
            scope["result"] = f"raised {type(error).__name__}"
        link.send(scope["result"])


def echo(link):
    link.send(link.receive())


def crash(link):
    raise ValueError("from the entry")
