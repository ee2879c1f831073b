"""Six months of chats between an assistant and Tessa, who is invented, as is everybody she mentions."""

from pathlib import Path

PATH = Path(__file__).with_name("chats.jsonl")
