"""`croissant.json`: a release in MLCommons' Croissant 1.1, with the properties of its responsible-AI extension."""

import json
import re
from typing import Any
from urllib.parse import quote

from datasets import Image, List

from gazehatch.curator.release.card import statements as said
from gazehatch.curator.release.card.background import Background
from gazehatch.curator.release.card.citation import name_parts, spdx_identifier
from gazehatch.curator.release.card.metadata import KEYWORDS, Listing
from gazehatch.schemas.release import shard_path

Json = dict[str, Any]

HUB_REPOSITORY = re.compile(r"https://huggingface\.co/datasets/[\w.-]+/[\w.-]+")
_TERMS = (
    "arrayShape citeAs column containedIn equivalentProperty extract field fileProperty fileObject fileSet format "
    "includes isArray isLiveDataset jsonPath key md5 parentField path recordSet references regex repeated replace "
    "samplingRate separator source subField transform"
)
CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "prov": "http://www.w3.org/ns/prov#",
    "conformsTo": "dct:conformsTo",
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    **{term: {"@id": f"cr:{term}", "@type": "@json"} for term in ("data", "examples")},
    **{term: {"@container": "@language"} for term in ("name", "description")},
    **{term: f"cr:{term}" for term in _TERMS.split()},
}
DATA_TYPES = {"bool": "sc:Boolean", "int": "sc:Integer", "uint": "sc:Integer", "float": "sc:Float"}
"""By the start of Arrow's name for a type. Any other is text."""


def croissant_file(
    background: Background,
    statements: said.Statements,
    listings: dict[str, Listing],
    *,
    version: str,
    terms: Json,
    cite_as: str,
    synthetic: bool,
) -> bytes:
    dataset, spdx = background.dataset, spdx_identifier(terms["licence"])
    agreement = {"@type": "sc:CreativeWork", "name": terms["licence"], "text": terms["data_use_agreement"]}
    repository = _repository(dataset.url, version)
    fields = {
        "@context": CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.1",
        "name": dataset.title,
        "description": _joined(statements.summary, dataset.purpose),
        "version": version,
        "datePublished": str(dataset.year),
        "url": dataset.url,
        "identifier": dataset.doi and f"https://doi.org/{dataset.doi}",
        "license": f"https://spdx.org/licenses/{spdx}.html" if spdx else agreement,
        "creator": [_creator(author) for author in dataset.authors],
        "keywords": KEYWORDS,
        "citeAs": cite_as,
        **_responsible_ai(background, statements, synthetic),
        "distribution": [*repository, *(_file_set(name, each, bool(repository)) for name, each in listings.items())],
        "recordSet": [_record_set(name, listing) for name, listing in listings.items()],
    }
    stated = {name: value for name, value in fields.items() if value not in ("", [])}
    return json.dumps(stated, indent=1).encode()


def _responsible_ai(background: Background, statements: said.Statements, synthetic: bool) -> Json:
    dataset = background.dataset
    approvals = [f"Ethics approval: {approval}." for approval in background.ethics_approvals]
    facts = {"Recruitment": dataset.recruitment, "Pay": dataset.pay, "Period": dataset.period}
    collection = _joined(
        "Participants were simulated." if synthetic else "A camera recorded participants as they looked at targets.",
        *(f"{name}: {text.rstrip('.')}." for name, text in facts.items() if text),
        *approvals,
    )
    steps = {"Collection": collection, "Labelling": said.LABELLING, "Cleaning": said.CLEANING}
    return {
        "rai:dataCollection": collection,
        "rai:dataCollectionType": ["Experiments"],
        "rai:dataCollectionMissingData": said.MISSING_DATA,
        "rai:dataAnnotationProtocol": [said.LABELLING],
        "rai:machineAnnotationTools": ["gazehatch", "MediaPipe Face Mesh"],
        "rai:dataPreprocessingProtocol": [said.CLEANING],
        "rai:dataUseCases": _stated(dataset.intended_uses),
        "rai:dataLimitations": _stated(*said.LIMITS, dataset.excluded_uses and f"Not for: {dataset.excluded_uses}"),
        "rai:dataBiases": _stated(*said.BIASES, dataset.known_biases),
        "rai:personalSensitiveInformation": [*statements.sensitive, statements.consent],
        "rai:dataSocialImpact": said.SOCIAL_IMPACT,
        "rai:dataReleaseMaintenancePlan": _joined(
            statements.maintenance, dataset.maintainer and f"Maintainer: {dataset.maintainer}"
        ),
        "rai:hasSyntheticData": synthetic,
        "prov:wasDerivedFrom": [{"@type": "prov:Entity", "description": dataset.sources or "None is named."}],
        "prov:wasGeneratedBy": [
            {"@type": "prov:Activity", "name": name, "description": text} for name, text in steps.items()
        ],
    }


def _creator(author: str) -> Json:
    parts = name_parts(author)
    return {"@type": "sc:Person" if len(parts) == 2 else "sc:Organization", "name": " ".join(reversed(parts))}


def _repository(url: str, version: str) -> list[Json]:
    """This version's tag on the Hub, so that the file can travel alone. Otherwise it reads the folder that it is in."""
    if not (found := HUB_REPOSITORY.match(url)):
        return []
    tag = quote(f"refs/tags/v{version}", safe="")
    where = {"contentUrl": f"{found[0]}/tree/{tag}", "encodingFormat": "git+https"}
    # The format asks for a hash, and a repository has none before it is published.
    return [{"@type": "cr:FileObject", "@id": "repository", "name": "repository", **where, "sha256": f"v{version}"}]


def _file_set(name: str, listing: Listing, in_repository: bool) -> Json:
    return {
        "@type": "cr:FileSet",
        "@id": f"{name}-shards",
        "name": f"{name}-shards",
        "encodingFormat": "application/x-parquet",
        "includes": [shard_path(folder, split, "*") for split, found in listing.splits.items() for folder in found],
    } | ({"containedIn": {"@id": "repository"}} if in_repository else {})


def _record_set(name: str, listing: Listing) -> Json:
    meanings = {each.name: f"{each.meaning} ({each.unit})" if each.unit else each.meaning for each in listing.columns}
    shards = {"fileSet": {"@id": f"{name}-shards"}}
    from_path = {"extract": {"fileProperty": "fullpath"}, "transform": {"regex": r".*/(\w+)/[^/]+\.parquet$"}}
    fields: list[Json] = [
        {"name": "split", "description": "The split", "dataType": "sc:Text", "source": shards | from_path}
    ]
    for column, feature in listing.features.items():
        shape: list[str] = []
        while isinstance(feature, List):
            shape, feature = [*shape, str(feature.length)], feature.feature
        is_image, source = isinstance(feature, Image), shards | {"extract": {"column": column}}
        kind = next((kind for start, kind in DATA_TYPES.items() if feature.dtype.startswith(start)), "sc:Text")
        fields.append(
            {
                "name": column,
                "description": meanings.get(column, ""),
                "dataType": "sc:ImageObject" if is_image else kind,
                "source": source | ({"transform": {"jsonPath": "bytes"}} if is_image else {}),
            }
            | ({"isArray": True, "arrayShape": ",".join(shape)} if shape else {})
        )
    return {
        "@type": "cr:RecordSet",
        "@id": name,
        "name": name,
        "description": listing.summary,
        "field": [{"@type": "cr:Field", "@id": f"{name}/{quote(str(f['name']), safe='')}", **f} for f in fields],
    }


def _stated(*texts: str) -> list[str]:
    return [text for text in texts if text]


def _joined(*sentences: str) -> str:
    return " ".join(_stated(*sentences))
