"""Tools for Agent Code. Their names must be unique among all installed skills."""

SKILL = {
    "name": "NAME",
    "description": "Say what this skill does, and when an agent should use it.",
}


def greet(who: str = "world") -> str:
    return f"Hello, {who}!"


TOOL_SCHEMAS = [
    {
        "type": "function",
        "function": {
            "name": "IDENTIFIER_greet",
            "description": "Greet someone.",
            "parameters": {"type": "object", "properties": {"who": {"type": "string"}}},
        },
    },
]

TOOL_CALLABLES = {"IDENTIFIER_greet": greet}
