"""Serves the dashboard, which is static files that call the API like any other client."""

from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.staticfiles import StaticFiles
from starlette.types import Scope

from jobs.api.access import STATIC_PATH

# Forbid inline scripts and content from other sites, so that markup in a prompt can do no harm.
POLICY = "default-src 'self'; img-src 'self' blob:; base-uri 'none'; frame-ancestors 'none'"
HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    # Make the browser revalidate each file on every use, so that it never mixes old and new files after an upgrade.
    "Cache-Control": "no-cache",
}


class _Files(StaticFiles):
    policy = POLICY

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(HEADERS | {"Content-Security-Policy": self.policy})
        return response


def mount_dashboard(app: FastAPI, storage_origin: str | None) -> None:
    """`storage_origin` is where videos are redirected to, if they are."""
    files = _Files(directory=Path(__file__).with_name("static"))
    if storage_origin:
        files.policy = f"{POLICY}; media-src 'self' {storage_origin}"
    app.mount(STATIC_PATH, files)

    @app.get("/", include_in_schema=False)
    async def index(request: Request) -> Response:
        return await files.get_response("index.html", request.scope)
