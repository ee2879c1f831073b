"""Slack's workspace export, with a folder for each channel and a file for each day, and slackdump's channel files."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from hgmem.errors import InputError
from hgmem.readers import turns
from hgmem.readers.identity import label
from hgmem.readers.io import jsonstream, times
from hgmem.readers.io.files import File
from hgmem.readers.reading import Format, Reading
from hgmem.records import Message

_SPEECH = {None, "thread_broadcast", "reply_broadcast", "bot_message", "me_message", "file_share", "file_comment"}
_MARKUP = re.compile(r"<([^<>|\n]+)(?:\|([^<>]*))?>")
_TOKEN = re.compile(r"[?&](?:amp;)?(?:t|token)=xox[\w-]+|[?&](?:amp;)?pub_secret=\w+")
_UPLOAD = re.compile(r"<@[^<>]+> (?:uploaded|shared) a file: <[^<>]+>(?: and commented: )?")


@dataclass
class _Workspace:
    people: dict[str, str] = field(default_factory=dict)
    bots: set[str] = field(default_factory=set)
    channels: dict[str, str] = field(default_factory=dict)
    """Names by id."""
    folders: dict[str, str] = field(default_factory=dict)
    """Channel ids by folder name."""


def recognise(file: File) -> bool:
    return any(
        file.has(f"{prefix}ts", f"{prefix}type")
        and any(file.has(prefix + key) for key in ("user", "bot_id", "subtype"))
        and not file.has(f"{prefix}role")
        for prefix in ("", "messages.")
    )


def read(reading: Reading) -> Iterator[Message]:
    path = reading.file.path
    workspace = reading.once(f"slack {path.parent.parent}", lambda: _workspace(reading))
    channel = path.parent.name if re.match(r"\d{4}-\d\d-\d\d", path.name) else ""
    key = f"slack-{workspace.folders.get(channel, channel)}" if channel else ""
    title, messages = channel or _dumped_name(reading.file), []
    for position, record in list(_with_replies(jsonstream.records(reading, "messages", checked=True))):
        with reading.record(position):
            subtype = record.get("subtype") or None
            if subtype not in _SPEECH or turns.keyword(record.get("type") or "message") != "message":
                reading.skip(turns.DELETED if subtype in ("tombstone", "message_deleted") else turns.NOTICE)
                continue
            if not (text := _rendered(_words(record), workspace)).strip():
                reading.skip(turns.MEDIA if record.get("files") or record.get("file") else turns.EMPTY)
                continue
            user, stamp = label(record.get("user")), label(record["ts"])
            bot = subtype == "bot_message" or user in workspace.bots or user == "USLACKBOT" or not user
            role = "assistant" if bot else "person"
            if not reading.repeats(key or str(path), stamp, text):
                messages.append(Message(text, _name(record, workspace), role, reading.time(stamp), key, stamp, title))
    yield from sorted(messages, key=lambda message: times.number(message.id) or 0)


def _with_replies(records: Iterator[jsonstream.Record]) -> Iterator[jsonstream.Record]:
    """slackdump nests a thread's replies in its first message."""
    for position, record in records:
        yield position, record
        if isinstance(record, dict) and isinstance(replies := record.get("slackdump_thread_replies"), list):
            yield from ((f"{position}, reply {number}", reply) for number, reply in enumerate(replies, 1))


def _dumped_name(file: File) -> str:
    headers = [header for header, _ in jsonstream.chats(file)] if file.has("channel_id", "name", "messages") else []
    return next((header["name"] for header in headers if isinstance(header.get("name"), str)), "")


def _workspace(reading: Reading) -> _Workspace:
    workspace = _Workspace()
    for name in ("org_users", "users", "channels", "groups", "mpims", "dms"):
        if not (file := reading.file.beside(f"../{name}.json")):
            continue
        side = replace(reading, file=file)
        try:
            for position, entry in jsonstream.records(side, checked=True):
                with side.record(position):
                    key = label(entry["id"])
                    if name.endswith("users"):
                        workspace.people[key] = _person(entry) or key
                        workspace.bots.update([key] if entry.get("is_bot") else [])
                    else:
                        workspace.channels[key] = label(entry.get("name")) or key
                        workspace.folders[workspace.channels[key]] = key
        except InputError as error:
            side.give_up(error)
    return workspace


def _person(user: dict[str, Any]) -> str:
    profile = user.get("profile") or user
    return label(profile.get("real_name") or user.get("real_name") or profile.get("display_name") or user.get("name"))


def _name(record: dict[str, Any], workspace: _Workspace) -> str:
    user = label(record.get("user"))
    if user and user not in workspace.people and (inline := _person(record.get("user_profile") or {})):
        workspace.people[user] = inline
    bot = record.get("username") or (record.get("bot_profile") or {}).get("name")
    return workspace.people.get(user) or label(bot or user or record.get("bot_id"))


def _words(record: dict[str, Any]) -> str:
    text = record.get("text") or ""
    if record.get("subtype") == "file_share":
        text = _UPLOAD.sub("", text)
    if not text.strip() or text == "This content can't be displayed.":
        text = _block_text(record.get("blocks"))
    # Under a person's own words, attachments are only previews of their links.
    if not text.strip() and (record.get("bot_id") or not record.get("user")):
        text = "\n".join(map(_attachment_text, record.get("attachments") or ()))
    clips = ((file.get("transcription") or {}).get("preview") or {} for file in record.get("files") or ())
    return "\n".join(filter(None, [text, *(clip.get("content") for clip in clips)]))


def _attachment_text(attachment: dict[str, Any]) -> str:
    parts = [attachment.get(key) for key in ("pretext", "title", "text")]
    parts += [f"{each.get('title')}: {each.get('value')}" for each in attachment.get("fields") or ()]
    return "\n".join(filter(None, [*parts, _block_text(attachment.get("blocks"))])) or attachment.get("fallback") or ""


def _block_text(block: Any) -> str:
    """Blocks as the markup that `text` would hold."""
    if isinstance(block, list):
        return "\n".join(filter(None, map(_block_text, block)))
    if not isinstance(block, dict):
        return block if isinstance(block, str) else ""
    match block.get("type"):
        case "actions" | "image":
            return ""
        case "user":
            return f"<@{block['user_id']}>"
        case "channel":
            return f"<#{block['channel_id']}>"
        case "emoji":
            return f":{block['name']}:"
        case "link":
            return f"<{block['url']}|{block.get('text', '')}>"
        case "rich_text_section" | "rich_text_quote" | "rich_text_preformatted":
            return "".join(map(_block_text, block["elements"]))
    return _block_text([block.get("text"), block.get("fields"), block.get("elements")])


def _rendered(text: str, workspace: _Workspace) -> str:
    def shown(markup: re.Match[str]) -> str:
        target, words = markup.groups()
        if target.startswith("@"):
            return f"@{workspace.people.get(target[1:]) or words or target[1:]}"
        if target.startswith("#"):
            return f"#{words or workspace.channels.get(target[1:], target[1:])}"
        if target.startswith("!"):
            return words or f"@{target[1:]}"
        if not words or words == target:
            return target
        return words if target in (f"mailto:{words}", f"tel:{words}") else f"{words} ({target})"

    return _MARKUP.sub(shown, _TOKEN.sub("", text)).replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


FORMAT = Format("slack", recognise, read, many_files=True)
