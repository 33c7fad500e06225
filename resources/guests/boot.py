"""User data for a server whose agents must learn, at first boot, where Stoker is."""

import email
import json
from collections.abc import Iterable
from email.message import Message
from email.mime.multipart import MIMEMultipart
from email.mime.text import MIMEText
from urllib.parse import quote

from stoker.resources.host import Software
from stoker.schemas.values import JsonMap

# The agents in existing images fix these folders, the part type and the file names.
FOLDERS = ("/var/lib/heat-cfntools", "/var/lib/cloud/data")
AGENT_FILE = "x-cfninitdata"
METADATA_FILE = "cfn-init-data"
UUID_LENGTH = 36

PART_HANDLER = f'''#part-handler
"""Saves the parts that are meant for the orchestration agents, where only root can read them."""
import os


def list_types():
    return ["text/{AGENT_FILE}"]


def handle_part(data, content_type, filename, payload):
    if content_type not in list_types():
        return
    for folder in {FOLDERS!r}:
        if not os.path.isdir(folder):
            os.makedirs(folder, 0o700)
        descriptor = os.open(os.path.join(folder, filename), os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
        with os.fdopen(descriptor, "wb") as file:
            file.write(payload if isinstance(payload, bytes) else payload.encode("utf-8"))
'''


async def config_text(software: Software, text: str) -> str:
    """Templates give either the text itself or the id of a config that holds it."""
    config = await software.config(text) if len(text) == UUID_LENGTH else None
    if config is None:
        return text
    return config.config or "" if isinstance(config.config, str | None) else json.dumps(config.config)


def part(text: str, subtype: str, filename: str = "") -> Message:
    message = MIMEText(text, subtype)
    if filename:
        message.add_header("Content-Disposition", "attachment", filename=filename)
    return message


def parts_of(text: str) -> list[Message]:
    """The parts of a multipart document. Any other text has none."""
    message = email.message_from_string(text)
    return [inner for inner in message.walk() if not inner.is_multipart()] if message.is_multipart() else []


def multipart(parts: Iterable[Message], token: str) -> str:
    """The boundary comes from `token`, so that a step which runs twice gives the same text."""
    return MIMEMultipart(boundary=f"=={token}==", _subparts=list(parts)).as_string()


def with_agent_files(user_data: str, files: dict[str, str], token: str) -> str:
    """The user's own data, after parts that put `files` where the agents look."""
    if (ignition := ignition_of(user_data)) is not None:
        ignition.setdefault("storage", {}).setdefault("files", []).extend(_ignition_files(ignition, files))
        return json.dumps(ignition)
    ours = [part(PART_HANDLER, "part-handler", "part-handler.py")]
    ours += [part(text, AGENT_FILE, name) for name, text in files.items()]
    # cloud-init looks at the first line of a shell script part, and so still knows a #cloud-config.
    theirs = parts_of(user_data) or ([part(user_data, "x-shellscript", "userdata")] if user_data else [])
    return multipart(ours + theirs, token)


def ignition_of(user_data: str) -> JsonMap | None:
    """CoreOS images read Ignition's JSON, and no MIME."""
    try:
        document = json.loads(user_data)
    except ValueError:
        return None
    return document if isinstance(document, dict) and isinstance(document.get("ignition"), dict) else None


def _ignition_files(document: JsonMap, files: dict[str, str]) -> list[JsonMap]:
    where = {"filesystem": "root"} if str(document["ignition"].get("version")).startswith("2.") else {}
    return [
        {**where, "path": f"{folder}/{name}", "mode": 0o600, "contents": {"source": f"data:,{quote(text)}"}}
        for folder in FOLDERS
        for name, text in files.items()
    ]
