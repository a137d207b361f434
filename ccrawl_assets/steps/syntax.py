"""Patterns for the Markdown syntax that several stages look for."""

FENCED = r"^(?:[> ]|[-\d.)]+ )*+(?P<fence>`{3,})[^`\n]*\n.*?^[> ]*(?P=fence)$"
CODE_SPAN = r"(?<![\\`])(?P<ticks>`+)(?!`)[^\n]*?(?<!`)(?P=ticks)(?!`)"
TARGET = r"\((?:[^\s()]|\([^\s()]*\))*+(?: \"[^\"\n]*\")?\)"
IMAGE = rf"!\[[^\[\]]*+\]{TARGET}"
LINK = rf"\[(?P<text>(?:[^\[\]]|\[[^\[\]]*+\])*+)\]{TARGET}"
