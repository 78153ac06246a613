"""A failure that the user can mend."""

from typing import Literal

Kind = Literal["input", "unavailable", "conflict", "storage", "internal"]


class Failure(Exception):
    """Its message names the file, the place and the cure."""

    def __init__(self, kind: Kind, message: str) -> None:
        super().__init__(message)
        self.kind = kind
