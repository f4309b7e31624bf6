"""Answer requests over HTTP: /parse, Rasa's /model/parse, /health, and a page at /."""

import os
import socket
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from ipaddress import ip_address
from pathlib import Path

import fairseq_para
from fairseq_para.answering.predictor import Predictor
from fairseq_para.cli.kinds import add_device, add_min_confidence, count
from fairseq_para.errors import InputError
from fairseq_para.progress import note

TOKEN_VARIABLE = "FAIRSEQ_PARA_TOKEN"
_RASAS_PORT, _LAST_PORT = 5005, 65_535


def _port(text: str) -> int:
    if count(text) > _LAST_PORT:
        raise ArgumentTypeError(f"{text} is above {_LAST_PORT}")
    return int(text)


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, metavar="DIR", help="the model's folder")
    add("--host", default="127.0.0.1", metavar="H", help="default: %(default)s, this machine alone")
    add("--port", type=_port, default=_RASAS_PORT, metavar="N", help="default: %(default)s")
    add("--token", help=f"what each request must give (default: ${TOKEN_VARIABLE}, or none)")
    add_min_confidence(parser)
    add_device(parser)


def run(args: Namespace) -> None:
    import uvicorn

    from fairseq_para.serving.app import application

    if not args.model.exists():
        raise InputError(f"{args.model} does not exist; give the folder of a model")
    token = args.token or os.environ.get(TOKEN_VARIABLE, "")
    with _listening(args.host, args.port) as listener:
        if not isinstance(model := fairseq_para.load(args.model, device=args.device), Predictor):
            raise InputError(f"{args.model} is a paraphraser, and serve takes a model of fit")
        address, port, *_ = listener.getsockname()
        shown = f"[{address}]" if ":" in address else address
        is_local = ip_address(address).is_loopback
        if not (is_local or token):
            note(f"warning: anyone who reaches this machine can ask; set {TOKEN_VARIABLE}")
        hosts = [shown, args.host, "localhost"] if is_local and not token else ["*"]
        app = application(model, token, args.min_confidence, hosts)
        note(f"serving {args.model} at http://{shown}:{port}")
        # An access log would hold the tokens of Rasa's clients.
        uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False)).run([listener])


def _listening(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise InputError(
            f"cannot listen at {host}, port {port}: {error.strerror}; change --host or --port"
        ) from error
    # Or a reply's second packet would wait 40 ms for the client to acknowledge the first.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
