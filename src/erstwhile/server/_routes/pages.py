"""The web app's files, and the API's reference."""

from pathlib import Path

from fastapi import Response
from starlette.responses import FileResponse

from erstwhile._errors import NotFound
from erstwhile.server._routing import router

routes = router("Pages", prefix="", ours=False)

_STATIC = Path(__file__).parent.parent / "static"
# Named here, because a system's own table can get them wrong, and browsers then refuse the file.
_TYPES = {".js": "text/javascript", ".css": "text/css", ".html": "text/html", ".svg": "image/svg+xml"}


@routes.get("/docs", include_in_schema=False)
def reference() -> Response:
    return _file(_STATIC, "docs.html", "no-cache")


@routes.api_route("/", methods=["GET", "HEAD"], include_in_schema=False)
def web_app() -> Response:
    return _file(_STATIC, "index.html", "no-cache")


@routes.api_route("/assets/{name}", methods=["GET", "HEAD"], include_in_schema=False)
def asset(name: str) -> Response:
    return _file(_STATIC / "assets", name, "public, max-age=31536000, immutable")


@routes.api_route("/{name}.{suffix}", methods=["GET", "HEAD"], include_in_schema=False)
def top_level_file(name: str, suffix: str) -> Response:
    response = _file(_STATIC, f"{name}.{suffix}", "no-cache")
    response.headers["Access-Control-Allow-Origin"] = "*"
    return response


def _file(folder: Path, name: str, caching: str) -> Response:
    """Found in the folder's listing, so that no name can lead out of it."""
    found = next((path for path in folder.glob("*") if path.name == name and path.is_file()), None)
    if found is None:
        raise NotFound("There is no such file.")
    return FileResponse(found, media_type=_TYPES.get(found.suffix), headers={"Cache-Control": caching})
