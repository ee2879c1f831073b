"""The files that come with an export but are not its chats."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from hgmem.readers.files import File

_LOG_SUFFIXES = {".json", ".jsonl", ".ndjson", ".txt", ".csv", ".tsv"}
_MAYBE_SUFFIXES = {"", ".zip", ".md", ".log", ".tab", ".text", ".html", ".htm"}

# Attachments and tool output. They can look like a chat, so they are never opened.
_NEVER = re.compile(
    r"""(?x) (^|/) (
        \.[^/]* | [^/]*\.meta\.json | tool-results/.* | chat\.html
        | (shared_conversations|message_feedback|model_comparisons|export_manifest|sessions-index)\.json
        | file[-_](?=[a-z]*[A-Z\d])[A-Za-z\d]{20,}[^/]*  # ChatGPT
        | 0000\d{4}-[^/]* | DOC-\d{8}-WA\d+[^/]*  # WhatsApp
        | (chat_\d+|ChatExport[^/]*|(inbox|archived_threads|e2ee_cutover)/[^/]+)/files/.*  # Telegram and Meta
        | __uploads/.* | [^/]*\.json_Files/.*  # Slack and Discord
    ) $"""
)
# A folder that holds one of these is an export, and whatever is not recognised in or below it is its own business.
_EXPORT_MARKS = re.compile(
    r"""(?x) chat\.html | export_manifest\.json | channels\.json | archive_browser\.html | Takeout
    | your_\w+_activity | your_activity_across_facebook | personal_information | profile_information
    | ads_information | security_and_login_information | start_here\.html | autofill_information\.json"""
)
_SIDE_NAMES = re.compile(
    r"""(?xi) (users?|user_settings|projects|memories|groups|dms|mpims|canvases|lists|integration_logs|sora|shopping
    |file_conversations|huddle_transcripts|group_chats|settings|secret_\w+)\.json | (readme|license|no-data)\.txt"""
)


def may_be_chat(relative: PurePosixPath) -> bool:
    """Whether a file in a folder or zip is worth opening."""
    return relative.suffix.lower() in _LOG_SUFFIXES | _MAYBE_SUFFIXES and not _NEVER.search(str(relative))


def export_folders(files: Iterable[File], root: PurePosixPath) -> set[PurePosixPath]:
    """The folders at or below `root` that are an export as downloaded."""
    paths = {path for file in files for path in (file.path, *file.path.parents) if path.is_relative_to(root)}
    marked = {path for path in paths if _EXPORT_MARKS.fullmatch(path.name)}
    whatsapp = {path.parent for path in paths if path.name == "_chat.txt" and path.parent.suffix == ".zip"}
    return whatsapp | {path if path.name == "Takeout" else path.parent for path in marked}


def is_expected(file: File, exports: set[PurePosixPath]) -> bool:
    """Whether it is no surprise that this file is not a chat."""
    return (
        file.path.suffix.lower() not in _LOG_SUFFIXES
        or bool(_SIDE_NAMES.fullmatch(file.path.name))
        or file.path.parent.name == "projects"
        or not exports.isdisjoint(file.path.parents)
    )
