"""A reader for each export."""

BUILT_IN = (
    *("gemini_cli", "copilot_cli", "claude_code", "codex", "cursor"),
    *("deepseek", "chatgpt", "claude_ai", "gemini", "grok", "librechat", "open_webui", "chatbot_ui"),
    *("discord", "meta", "google_chat", "telegram", "telegram_html", "slack", "sharegpt", "messages"),
    *("webvtt", "zoom_chat", "imessage", "line", "signal", "whatsapp", "delimited", "plain", "markdown"),
)
"""Their modules, the most particular first, since the first to recognise a file reads it."""
