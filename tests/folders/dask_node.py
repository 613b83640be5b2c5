"""A Dask scheduler, or with an address a worker, that keeps to 127.0.0.1.

Given no host, Dask would find its own by pointing a socket at a public one.
"""

import asyncio
import os
import sys

from distributed import Scheduler, Worker

LOOPBACK = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}


def keep_to_loopback(event, arguments):
    is_address = event in ("socket.bind", "socket.connect") and isinstance(arguments[1], tuple)
    if is_address and arguments[1][0] != "127.0.0.1":
        print(f"refused {event} to {arguments[1]}", flush=True)
        os._exit(1)


async def serve(address=None):
    node = Worker(address, nthreads=1, **LOOPBACK) if address else Scheduler(port=0, **LOOPBACK)
    async with node:
        if not address:
            node.fetches, fetch = [], node.handlers["get_metadata"]
            node.handlers["get_metadata"] = lambda **asked: (
                node.fetches.append(asked["keys"]) or fetch(**asked)
            )
        print(node.address, flush=True)
        await node.finished()


if __name__ == "__main__":
    sys.addaudithook(keep_to_loopback)
    asyncio.run(serve(*sys.argv[1:]))
