"""The web dashboard's files. They are the same for everyone: all data comes from the API, with the caller's token."""

from pathlib import Path

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

router = APIRouter(include_in_schema=False)

KINDS = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
FILES = {file.name: file for file in Path(__file__).parents[1].glob("ui/*") if file.suffix in KINDS}
HEADERS = {
    # Trusted types, with no policy, make the browser refuse innerHTML and its like: text cannot become markup.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}


@router.get("/ui")
async def find_dashboard() -> Response:
    return RedirectResponse("ui/")  # relative, as all its addresses are, so that it works under a proxy's prefix


@router.get("/ui/{name:path}")
async def show_dashboard(request: Request) -> Response:
    if not (file := FILES.get(request.path_params["name"] or "index.html")):
        raise HTTPException(404)
    return Response(file.read_bytes(), headers=HEADERS, media_type=KINDS[file.suffix])
