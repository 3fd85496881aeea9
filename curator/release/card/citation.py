"""A release's citation, as BibTeX and in the Citation File Format 1.2.0."""

import re
from typing import Any

import yaml
from packaging.licenses import InvalidLicenseExpression, canonicalize_license_expression

from gazehatch.schemas.datasheet import Dataset

LATEX = {
    **{mark: f"\\{mark}" for mark in "&%$#_"},
    # BibTeX counts a brace even after a backslash.
    **{"{": r"\textbraceleft{}", "}": r"\textbraceright{}", "\\": r"\textbackslash{}"},
    **{"~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "`": r"\textasciigrave{}"},
}
NEWER_THAN_CFF = {"CDLA-Permissive-2.0"}
"""The format allows only the SPDX identifiers of May 2021."""
ANONYMOUS = "anonymous"
"""The format requires an author, and its guide suggests this one."""


def bibtex(dataset: Dataset, version: str, digest: str) -> str:
    # Braces keep an organisation's name, or a name with "and" in it, from being split.
    authors = [", ".join(f"{{{_latex(part)}}}" for part in name_parts(author)) for author in dataset.authors]
    fields = {
        "author": " and ".join(re.sub(r"\{([\w.-]+)\}", r"\1", author) for author in authors),
        "title": f"{{{_latex(dataset.title)}}}",
        "year": dataset.year,
        "version": version,
        "url": dataset.url,
        "doi": dataset.doi,
        "note": f"Made with gazehatch. Content {digest}",
    }
    lines = ",\n".join(f"  {name} = {{{value}}}" for name, value in fields.items() if value)
    return f"@misc{{gazehatch-{digest[:8]},\n{lines}\n}}"


def citation_file(dataset: Dataset, version: str, licence: str, abstract: str) -> bytes:
    authors = [
        dict(zip(("family-names", "given-names") if len(parts) == 2 else ("name",), parts, strict=True))
        for parts in map(name_parts, dict.fromkeys(dataset.authors or [ANONYMOUS]))
    ]
    work: dict[str, Any] = {"title": dataset.title, "authors": authors, "version": version}
    work |= {name: value for name in ("url", "doi") if (value := getattr(dataset, name))}
    fields: dict[str, Any] = {"cff-version": "1.2.0", "message": "Please cite this version.", "type": "dataset"}
    # Only a reference can have a year without a day.
    fields |= work | {"abstract": abstract, "preferred-citation": {"type": "data", **work, "year": dataset.year}}
    if (spdx := spdx_identifier(licence)) and spdx not in NEWER_THAN_CFF:
        fields["license"] = spdx
    return yaml.dump(fields, Dumper=_WithoutAliases, sort_keys=False, allow_unicode=True).encode()


def name_parts(author: str) -> list[str]:
    """A person's family and given names, or an organisation's one."""
    return [part.strip() for part in author.split(",", 1) if part.strip()] or [author]


def spdx_identifier(licence: str) -> str | None:
    """None for those of the Hub's licences that SPDX does not list."""
    try:
        return canonicalize_license_expression(licence)
    except InvalidLicenseExpression:
        return None


def _latex(text: str) -> str:
    return " ".join(text.split()).translate(str.maketrans(LATEX))


class _WithoutAliases(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True
