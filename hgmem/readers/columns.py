"""Which column of a table, or key of a record, holds which part of a message."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache

from hgmem.errors import InputError
from hgmem.readers.turns import role_of

FIELDS = ("text", "speaker", "role", "at", "conversation", "id", "user")

# Headers without case, accents or punctuation. An earlier group wins; two headers of one group are a tie.
_HEADERS = {
    "text": (
        "text content message messagetext messagecontent messagebody utterance body msg contents chatmessage "
        "nachricht mensaje mensagem messaggio bericht meddelande wiadomosc texte texto testo tekst inhalt contenu "
        "contenido conteudo сообщение текст 内容 消息 メッセージ 本文 메시지 내용",
        "comment line dialogue dialog transcript sentence speech said value post tweet chat messages",
    ),
    "speaker": (
        "speakername speakernickname sendername authorname fromname",
        "speaker sender author from absender sprecher autor auteur autore expediteur remitente remetente mittente "
        "afzender hablante отправитель автор 发送者 发言人 送信者 発言者 보낸사람",
        "displayname nickname username screenname fromuser participant character person who sentby",
        "name nombre nom nome naam von de имя 名前 이름",
        "user benutzer usuario utilisateur utente contact actor",
        "speakerid senderid authorid fromid participantid",
        "userid",
    ),
    "role": ("role authorrole senderrole speakerrole rolle rol", "sendertype authortype speakertype"),
    "at": (
        "at timestamp datetime sentat createdat createtime messagedate datesent timestampms zeitstempel horodatage",
        "date datum fecha data дата 日期 日時 日付 날짜",
        "created sent ts when createdutc createdon senttime starttime postedat epoch unixtime",
        "time zeit uhrzeit hora heure ora tijd время 时间 時刻 시간",
    ),
    "conversation": (
        "conversationid conversationnum conversationnumber convid convoid chatid sessionid dialogueid dialogid",
        "conversation conv session dialogue dialog chat chatsession chatname unterhaltung conversacion",
        "channelid roomid",
        "channel channelname room",
        "threadid thread",
    ),
    "id": ("messageid msgid utteranceid", "id uuid"),
    "title": ("conversationtitle chattitle", "title"),
    "user": ("userid",),
}
_RANKS = {
    field: {word: rank for rank, group in enumerate(groups) for word in unicodedata.normalize("NFKD", group).split()}
    for field, groups in _HEADERS.items()
}


@lru_cache(maxsize=1024)
def plain(header: str) -> str:
    """A header without case, Latin accents, punctuation or a remark in brackets."""
    return re.sub(
        r"(?<=.)[(\[].*|[\u0300-\u036f]|[^\w\u3099\u309a]|_", "", unicodedata.normalize("NFKD", header[:200]).lower()
    )


def checked(columns: Mapping[str, str] | None) -> dict[str, str]:
    if unknown := [str(field) for field in columns or () if field not in FIELDS]:
        raise InputError(
            f"--columns has no field {unknown[0]!r}. Write field=header, with the fields {', '.join(FIELDS)}."
        )
    return {field: str(header) for field, header in (columns or {}).items()}


def candidates(headers: Iterable[str], given: Mapping[str, str]) -> dict[str, list[str]]:
    """For each field that some header could be, the best such headers. More than one is a tie."""
    free = [header for header in headers if header]
    found: dict[str, list[str]] = {}
    for field, wanted in given.items():
        if matches := [h for h in free if h == wanted] or [h for h in free if plain(h) == plain(wanted)]:
            found[field] = matches[:1]
    for field, ranks in _RANKS.items():
        free = [header for header in free if [header] not in found.values()]
        known = {header: ranks[plain(header)] for header in free if plain(header) in ranks}
        if field == "speaker" and "role" in given.keys() | {"role" for h in free if plain(h) in _RANKS["role"]}:
            known = {header: rank for header, rank in known.items() if plain(header) != "userid"}
        if field not in given and known:
            found[field] = [header for header, rank in known.items() if rank == min(known.values())]
    return found


class Owners:
    """Tells whether a `user_id` column says whose memory a row belongs in, or only who is speaking."""

    def __init__(self) -> None:
        self._voices: dict[str, set[str]] = {}

    def see(self, user: str, speaker: str, role: str) -> None:
        if user and len(voices := self._voices.setdefault(user, set())) < 3:
            voices.add(role.lower() if role_of(role) != "person" else speaker or role)

    def are_owners(self) -> bool:
        """An owner's id is on both sides of a conversation, and a speaker's id is on one."""
        roles = {role_of(voice) for voices in self._voices.values() for voice in voices}
        shared = sum(len(voices) > 1 for voices in self._voices.values())
        return roles == {"user"} or (shared > 0 and ("person" not in roles or 2 * shared > len(self._voices)))
