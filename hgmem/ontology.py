"""The kinds of entity and the predicates that join them, from `graph_schema/ontology.toml` and a user's own file."""

from __future__ import annotations

import os
import re
import tomllib
from pathlib import Path
from typing import Any, Literal

import msgspec

from hgmem import schema
from hgmem.errors import InputError

_TYPE_NAME = re.compile(r"[A-Z][A-Z0-9_]{0,63}")
_TABLES, _WHOLE = ("kinds", "predicates", "roles"), ("areas", "role_rules")


class Kind(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    doc: str = ""
    names: tuple[str, ...] = ()
    patterns: tuple[str, ...] = ()


class Predicate(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """`ontology.toml` explains each field."""

    wording: str = ""
    relationship: str = ""
    subjects: tuple[str, ...] = ("person",)
    objects: tuple[str, ...] = ()
    cardinality: Literal["one", "many"] = "many"
    exclusive: tuple[str, ...] = ()
    moves: bool = False
    per_purpose: bool = False
    also_ends: tuple[str, ...] = ()
    section: str = "Also"
    stored_as: str = ""
    patterns: tuple[str, ...] = ()

    @property
    def is_tie(self) -> bool:
        """It says what a person or pet is to its subject."""
        return "{role}" in self.wording


class RoleRules(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    many: tuple[str, ...] = ()
    sole: tuple[str, ...] = ()
    kin: tuple[str, ...] = ()
    stages: tuple[tuple[str, ...], ...] = ()
    overlapping: tuple[tuple[str, ...], ...] = ()

    def stage(self, role: str) -> int:
        """From 1 for the roles of a partner, and 0 for any other."""
        return next((number for number, roles in enumerate(self.stages, 1) if role in roles), 0)


class Ontology(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    areas: tuple[str, ...] = ()
    kinds: dict[str, Kind] = {}
    predicates: dict[str, Predicate] = {}
    roles: dict[str, tuple[str, ...]] = {}
    role_rules: RoleRules = RoleRules()

    def role(self, word: str) -> str:
        """The one word for what somebody is to another: "mother" for "Mum"."""
        word = word.casefold()
        return next((role for role, variants in self.roles.items() if word in variants), word)

    def worded(self, predicate: str, object_: str, role: str = "") -> str:
        """A claim's text, to follow its subject's name."""
        wording = self.predicates[predicate].wording or f"{predicate.replace('_', ' ')} {{object}}"
        return wording.replace("{role}", role).replace("{object}", object_)


def _read(path: Path) -> dict[str, Any]:
    return tomllib.loads(path.read_text(encoding="utf-8-sig"))


DEFAULT = msgspec.convert(_read(schema.FOLDER / "ontology.toml"), Ontology)


def load(path: str | os.PathLike[str]) -> Ontology:
    """The default ontology with a user's file laid over it, field by field."""
    merged = msgspec.to_builtins(DEFAULT)
    try:
        for table, entries in _read(Path(path)).items():
            if table == "areas":
                merged[table] = list(dict.fromkeys([*merged[table], *entries]))
                continue
            for name, entry in entries.items():
                known = merged.setdefault(table, {}).get(name, {})
                merged[table][name] = known | entry if isinstance(entry, dict) else entry
        ontology = msgspec.convert(merged, Ontology)
        _check(ontology)
    except (OSError, ValueError, TypeError, AttributeError, re.error, msgspec.ValidationError) as error:
        raise InputError(f"Cannot use the ontology {os.fspath(path)}: {error}") from error
    return ontology


def changes(ontology: Ontology) -> Ontology:
    """What differs from the default, which is all that is stored with a user."""
    tables: dict[str, Any] = {
        table: {name: one for name, one in getattr(ontology, table).items() if getattr(DEFAULT, table).get(name) != one}
        for table in _TABLES
    }
    whole = {name: own for name in _WHOLE if (own := getattr(ontology, name)) != getattr(DEFAULT, name)}
    return Ontology(**tables, **whole)


def with_changes(own: Ontology) -> Ontology:
    """The inverse of `changes`."""
    if own == Ontology():
        return DEFAULT
    tables = {table: getattr(DEFAULT, table) | getattr(own, table) for table in _TABLES}
    whole = {name: value for name in _WHOLE if (value := getattr(own, name)) != getattr(Ontology(), name)}
    return msgspec.structs.replace(DEFAULT, **tables, **whole)


def _check(ontology: Ontology) -> None:
    for kind in ontology.kinds.values():
        for pattern in kind.patterns:
            re.compile(pattern)
    for name, predicate in ontology.predicates.items():
        type_ = predicate.relationship
        if type_ and (not _TYPE_NAME.fullmatch(type_) or type_ in schema.RELATIONSHIPS):
            raise ValueError(f"the relationship of {name} must be a new name in capitals, such as ORDERED")
        if unknown := {*predicate.subjects, *predicate.objects} - ontology.kinds.keys():
            raise ValueError(f"{name} joins {', '.join(sorted(unknown))}, which is not under [kinds]")
        if unknown := set(predicate.also_ends) - ontology.predicates.keys():
            raise ValueError(f"{name} also ends {', '.join(sorted(unknown))}, which is not under [predicates]")
        if any("object" not in re.compile(pattern).groupindex for pattern in predicate.patterns):
            raise ValueError(f"each pattern of {name} needs a group (?P<object>...)")
