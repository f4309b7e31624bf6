"""Stands in for `python` and for our commands, and has `warm.py` run them in a fork.

Usage: warm_python.py SOCKET PYTHON_ARGUMENTS...
"""

import marshal
import os
import resource
import socket
import sys

if __name__ == "__main__":
    request = (sys.argv[2:], os.getcwd(), {**os.environ}, resource.getrlimit(resource.RLIMIT_FSIZE))
    with socket.socket(socket.AF_UNIX) as server:
        server.connect(sys.argv[1])
        socket.send_fds(server, [b"."], [0, 1, 2])
        server.sendall(marshal.dumps(request))
        sys.exit(ord(server.recv(1)))
