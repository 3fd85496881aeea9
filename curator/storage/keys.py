"""The layout of a workspace's files. Everything of one person lies under one prefix."""

PEOPLE = "people"


def person_folder(participant_id: str) -> str:
    return f"{PEOPLE}/{participant_id}"


def raw_folder(participant_id: str, session_id: str) -> str:
    return f"{person_folder(participant_id)}/raw/{session_id}"


def derived_folder(participant_id: str, session_id: str) -> str:
    return f"{person_folder(participant_id)}/derived/{session_id}"


def shard_folder(participant_id: str) -> str:
    return f"{person_folder(participant_id)}/shards"


def owner_of(key: str) -> str | None:
    return key.split("/")[1] if key.startswith(f"{PEOPLE}/") else None
