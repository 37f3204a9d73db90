"""A mock modem behind a mock ChirpStack, to try a radio node by hand. See docs/commands.md."""

import argparse
import base64
import contextlib
import itertools
import json
from pathlib import Path

from tests.lorawan.messages import APPLICATION, EUI, chirpstack
from tests.lorawan.modem import Modem
from tests.wire import Peer


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--modem", type=Path, required=True, help="the serial port to create")
    parser.add_argument("--broker", required=True, help="where the station expects ChirpStack")
    args, counter = parser.parse_args(), itertools.count()
    with Peer(args.broker, f"application/{APPLICATION}/device/{EUI}/command/down") as network:
        if args.modem.is_symlink():
            args.modem.unlink()  # from a run that was killed
        modem = Modem(args.modem)
        modem.on_uplink = lambda *uplink: network.publish(*chirpstack(*uplink, next(counter)))
        print(f"{args.modem} is the modem of device {EUI}", flush=True)
        with contextlib.suppress(KeyboardInterrupt):
            while True:
                item = json.loads(network.next(None).payload)
                modem.downlinks.append((item["fPort"], base64.b64decode(item["data"])))
        modem.unplug()


if __name__ == "__main__":
    main()
