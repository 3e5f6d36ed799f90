#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""The service of docs/guides/python-service.md. It makes up its own requests, and stalls every three seconds."""
import json
import time
import zlib

ORDERS = [{"id": number, "customer": f"customer {number % 97}", "total": number * 7 % 1000} for number in range(1500)]


def render_orders() -> bytes:
    return json.dumps(ORDERS).encode()


def handle_request() -> int:
    return len(zlib.compress(render_orders(), 1))


def find_duplicates() -> int:
    count = 0
    for order in ORDERS:
        for other in ORDERS:
            if order is not other and order["customer"] == other["customer"] and order["total"] == other["total"]:
                count += 1
    return count


def serve() -> None:
    next_check = time.monotonic() + 2
    while True:
        handle_request()
        time.sleep(0.005)
        if time.monotonic() >= next_check:
            find_duplicates()
            next_check += 3


if __name__ == "__main__":
    serve()
