"""A reader for each export."""

BUILT_IN = (
    *("claude_code", "codex", "chatgpt", "claude_ai", "gemini", "discord", "meta", "telegram", "slack"),
    *("sharegpt", "messages", "whatsapp", "delimited", "plain"),
)
"""Their modules, the most particular first, since the first to recognise a file reads it."""
