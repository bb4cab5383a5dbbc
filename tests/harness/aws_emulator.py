"""Serves moto, an emulator of AWS, on 127.0.0.1 at the port that is its argument."""

import json
import re
import sys
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIEnvironment

from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import run_simple

MOTO = DomainDispatcherApplication(create_backend_app)


def with_eks_updates(request: WSGIEnvironment, respond: StartResponse) -> Iterable[bytes]:
    """The provider waits on EKS's DescribeUpdate, which moto lacks."""
    update = re.fullmatch(r"/clusters/[^/]+/updates/([^/]+)", request["PATH_INFO"])
    if update is None:
        answer: Iterable[bytes] = MOTO(request, respond)
        return answer
    respond("200 OK", [("Content-Type", "application/json")])
    return [json.dumps({"update": {"id": update[1], "status": "Successful", "type": "ConfigUpdate"}}).encode()]


if __name__ == "__main__":
    run_simple("127.0.0.1", int(sys.argv[1]), with_eks_updates, threaded=True)
