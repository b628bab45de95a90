"""Gradio limits the size of uploads, but not of the JSON that carries prompts and strokes."""

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

MAX_BYTES = 2 * 2**20


class BodyLimit:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        handler = self.app
        if scope["type"] == "http" and not scope["path"].endswith("/upload"):
            headers = Headers(scope=scope)
            if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > MAX_BYTES:
                detail = f"A request must state its length, of at most {MAX_BYTES // 2**20} MB."
                handler = JSONResponse({"detail": detail, "error": detail}, status_code=413)
        await handler(scope, receive, send)
