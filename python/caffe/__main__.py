"""The `doppio` command, run inside Python so that nets can have Python layers."""

import os
import re
import signal
import sys
from pathlib import Path

from caffe import _native


def main() -> int:
    if any(re.match("--?plugin(=|$)", word) for word in sys.argv[1:]):
        # By now caffe_pb2 has its messages, which would lack the plugin's options.
        sys.exit(
            "error: --plugin needs the doppio that comes with libcaffe. "
            "After `pip install .` from the source, name the plugin in DOPPIO_PLUGINS."
        )
    # Python's own handling of these would hold them back until the command ends.
    for number in (signal.SIGINT, signal.SIGPIPE):
        if number == signal.SIGPIPE or signal.getsignal(number) is signal.default_int_handler:
            signal.signal(number, signal.SIG_DFL)
    script = sys.argv[0]
    if Path(script).name == "__main__.py":
        script = str(Path(sys.executable).with_name("doppio"))
    words = [os.fsencode(word) for word in (script, *sys.argv[1:])]
    return _native.run_command(words, os.fsencode(script), os.fsencode(sys.executable))


if __name__ == "__main__":
    sys.exit(main())
