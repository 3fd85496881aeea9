"""What only the researchers can say about their dataset. It feeds a release's card, citation and Croissant file."""

import re
from typing import Annotated

from pydantic import Field, StringConstraints, field_validator

from gazehatch.schemas.contract import Contract

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Line = Annotated[str, StringConstraints(strip_whitespace=True, max_length=300)]
Paragraph = Annotated[str, StringConstraints(strip_whitespace=True, max_length=5000)]

WEB_ADDRESS = re.compile(r"https?://[\w.-]+(:\d+)?([/?#][\w./?#%&=+~:@,;!()*-]*)?", re.ASCII)
DOI = re.compile(r"(?:https?://(?:dx\.)?doi\.org/|doi: ?)?(10\.\d{4,9}/[\w.:;()/-]+)", re.ASCII | re.IGNORECASE)


class Dataset(Contract):
    """The datasheet and citation of the releases. All of it is published, and it can be edited at any time."""

    title: Line = ""
    """By default the study's name."""
    authors: list[Name] = Field(default=[], max_length=200)
    """In order, and in a form one a line. Write a person as "Family, Given", and a group without a comma."""
    year: int | None = Field(default=None, ge=1900, le=2200, examples=[2027])
    """Of the citation. By default the year in which a release is built."""
    url: Line = ""
    """Where the dataset can be found, such as https://huggingface.co/datasets/OWNER/NAME."""
    doi: Line = ""
    """Such as 10.1234/abcd."""
    purpose: Paragraph = ""
    """Why the data was collected."""
    funding: Paragraph = ""
    """Who paid for the work."""
    recruitment: Paragraph = ""
    """Who could take part, and how they were found."""
    pay: Paragraph = ""
    """What participants were given."""
    period: Line = ""
    """When the data was collected. By default the years of the sessions that gazehatch recorded."""
    sources: Paragraph = ""
    """Whose imported data is included, with the credit that it asks for."""
    maintainer: Line = ""
    """Who looks after the dataset, and how to reach them."""
    intended_uses: Paragraph = "Training and evaluating models that estimate gaze."
    """What the data is fit for."""
    excluded_uses: Paragraph = "Identifying people, inferring their health or other traits, and covert surveillance."
    """What it must not be used for."""
    known_biases: Paragraph = ""
    """Who or what is missing or overrepresented, beyond the limits that every card states."""

    @field_validator("url")
    @classmethod
    def _is_a_web_address(cls, url: str) -> str:
        if url and not WEB_ADDRESS.fullmatch(url):
            raise ValueError("it must start with https://, with spaces and other special characters percent-encoded")
        return url

    @field_validator("doi")
    @classmethod
    def _is_a_doi(cls, doi: str) -> str:
        found = DOI.fullmatch(doi)
        if doi and not found:
            raise ValueError("a DOI looks like 10.1234/abcd")
        return found[1] if found else ""

    @property
    def unanswered(self) -> list[str]:
        """What a reviewer will ask for, and no release can work out by itself."""
        wanted = ("authors", "url", "purpose", "recruitment", "pay", "maintainer")
        return [name for name in wanted if not getattr(self, name)]
