"""The files that come with an export but are not its chats."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from hgmem.readers.io.files import File

_LOG_SUFFIXES = {".json", ".jsonl", ".ndjson", ".txt", ".csv", ".tsv", ".vtt"}
_MAYBE_SUFFIXES = {"", ".zip", ".md", ".log", ".tab", ".text", ".html", ".htm", ".markdown", ".mbox", ".eml", ".srt"}

# Attachments and tool output. They can look like a chat, so they are never opened.
_NEVER = re.compile(
    r"""(?x) (^|/) (
        \.[^/]* | [^/]*\.meta\.json | tool-results/.* | chat\.html
        | (shared_conversations|message_feedback|model_comparisons|export_manifest|sessions-index)\.json
        | file[-_](?=[a-z]*[A-Z\d])[A-Za-z\d]{20,}[^/]*  # ChatGPT
        | 0000\d{4}-[^/]* | DOC-\d{8}-WA\d+[^/]*  # WhatsApp
        | (chat_\d+|ChatExport[^/]*|(inbox|archived_threads|e2ee_cutover)/[^/]+)/files/.*  # Telegram and Meta
        | __uploads/.* | [^/]*\.json_Files/.*  # Slack and Discord
        | prod-mc-asset-server/.*  # Grok
        | session-state/[^/]+/(plan\.md | (checkpoints|files)/.*)  # Copilot CLI
    ) $"""
)
# Folders that hold nothing but one service's export.
_EXPORT_FOLDERS = re.compile(
    r"""(?x) Takeout | your_\w+_activity | your_activity_across_facebook | (personal|profile|ads|logged)_information
    | security_and_login_information | .*WhatsApp.*\.zip
    | (conversations|memories|projects|design_chats|feedback|light_metadata)-\d{3}(\.zip)?"""
)
# Files that show an export to be unpacked in their folder, perhaps among other things.
_EXPORT_FILES = re.compile(
    r"chat\.html|export_manifest\.json|channels\.json|start_here\.html|your_\w+_activity|prod-grok-backend\.json"
)
_CHAT_NAMES = re.compile(r"(conversations(-\d+)?|message_\d+|\d{4}-\d\d-\d\d)\.json|_chat\.txt")
_SIDE_NAMES = re.compile(
    r"""(?xi) (readme | license | no-data) \.txt | (
        user | user_settings | sora | shopping | group_chats  # ChatGPT
        | users | projects | memories | login_history  # Claude.ai
        | group_info | user_info  # Google Chat
        | org_users | channels | groups | dms | mpims | canvases | lists | integration_logs  # Slack
        | file_conversations | huddle_transcripts
    ) \.json"""
)
_SIDE_KEYS = ("prompt_template", "conversations_memory", "project_memories", "data_files.export_url")  # Claude.ai


def may_be_chat(relative: PurePosixPath) -> bool:
    """Whether a file in a folder or zip is worth opening."""
    return relative.suffix.lower() in _LOG_SUFFIXES | _MAYBE_SUFFIXES and not _NEVER.search(str(relative))


class Surroundings:
    """Where in a folder or zip the exports lie."""

    def __init__(self, files: Iterable[File], root: PurePosixPath) -> None:
        paths = {path for file in files for path in (file.path, *file.path.parents) if path.is_relative_to(root)}
        self._own = {path for path in paths if _EXPORT_FOLDERS.fullmatch(path.name)}
        self._shared = {path.parent for path in paths if _EXPORT_FILES.fullmatch(path.name)}

    def is_inside_export(self, file: File) -> bool:
        """Whether it is an export's own, however much it resembles a table or transcript."""
        return not self._own.isdisjoint(file.path.parents)

    def is_expected(self, file: File) -> bool:
        """Whether it is no surprise that this file is not a chat."""
        if _CHAT_NAMES.fullmatch(file.path.name):
            return file.head.strip() == "[]"
        return (
            file.path.suffix.lower() not in _LOG_SUFFIXES
            or self.is_inside_export(file)
            or not self._shared.isdisjoint(file.path.parents)
        )


def is_side_file(file: File) -> bool:
    """Whether it is one of the lists of users, settings and the like that exports are known to hold."""
    prompt_log = file.path.name == "logs.json" and file.has("sessionId", "messageId")  # Gemini CLI
    return bool(_SIDE_NAMES.fullmatch(file.path.name)) or prompt_log or any(map(file.has, _SIDE_KEYS))
