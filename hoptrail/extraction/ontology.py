"""The relations that become relationship types in the graph."""

from __future__ import annotations

from hoptrail.core.facts import EntityType, Relation

_ORGANIZATION: tuple[EntityType, ...] = ("organization",)
_PERSON: tuple[EntityType, ...] = ("person",)
_PARTY: tuple[EntityType, ...] = ("organization", "person")
_PLACE: tuple[EntityType, ...] = ("place",)
_AGREEMENT: tuple[EntityType, ...] = ("agreement",)


def _relation(
    name: str,
    subjects: tuple[EntityType, ...],
    objects: tuple[EntityType, ...],
    phrases: str,
    inverse: str = "",
    *,
    exclusive: bool = False,
    symmetric: bool = False,
) -> Relation:
    return Relation(
        name=name,
        subject_types=subjects,
        object_types=objects,
        phrases=tuple(phrases.split(", ")),
        inverse_phrases=tuple(inverse.split(", ")) if inverse else (),
        exclusive=exclusive,
        symmetric=symmetric,
    )


DEFAULT_ONTOLOGY: tuple[Relation, ...] = (
    _relation(
        "SUBSIDIARY_OF",
        _ORGANIZATION,
        _ORGANIZATION,
        "is a subsidiary of, is a subsidiary undertaking of, is a subsidiary company of, "
        "is a division of, is a unit of, operates as a subsidiary of",
        "is the parent of, is the parent company of, is the parent undertaking of, is the parent corporation of, "
        "is the holding company of, is the holding company for",
    ),
    _relation(
        "OWNS",
        _PARTY,
        _ORGANIZATION,
        "owns, is the owner of, is a shareholder of, is a shareholder in, is a stockholder of, "
        "is the sole member of, is the controlling party of",
    ),
    _relation("OFFICER_OF", _PERSON, _ORGANIZATION, "is an officer of"),
    _relation(
        "DIRECTOR_OF",
        _PERSON,
        _ORGANIZATION,
        "is a director of, sits on the board of, is a board member of, chairs, holds a directorship at, "
        "holds a directorship with, holds a board seat at",
    ),
    _relation(
        "EMPLOYED_BY", _PERSON, _ORGANIZATION, "works for, works at, is employed at, is an employee of", "employs"
    ),
    _relation(
        "AUDITED_BY",
        _ORGANIZATION,
        _ORGANIZATION,
        "is audited by",
        "audits, is the auditor of, is the auditor for, is the auditor to",
        exclusive=True,
    ),
    _relation("ACQUIRED", _PARTY, _ORGANIZATION, "acquired, bought, purchased, took over"),
    _relation("SPUN_OFF", _ORGANIZATION, _ORGANIZATION, "spun off", "is a spin-off of, is spun off from"),
    _relation("GENERAL_PARTNER_OF", _PARTY, _ORGANIZATION, "is the general partner of"),
    _relation("PARTY_TO", _PARTY, _AGREEMENT, "is a party to, entered into, signed"),
    _relation("AMENDS", _AGREEMENT, _AGREEMENT, "amends, is an amendment to"),
    _relation(
        "INCORPORATED_IN",
        _ORGANIZATION,
        _PLACE,
        "is incorporated in, is reincorporated in, is organized under the laws of",
        exclusive=True,
    ),
    _relation(
        "HEADQUARTERED_IN",
        _ORGANIZATION,
        _PLACE,
        "is headquartered in, is based in, has headquarters in",
        exclusive=True,
    ),
    _relation(
        "COMPETES_WITH",
        _ORGANIZATION,
        _ORGANIZATION,
        "competes with, competes against, is a competitor of, is a competitor to, is a rival of, is a rival to",
        symmetric=True,
    ),
    _relation("CUSTOMER_OF", _PARTY, _ORGANIZATION, "is a customer of, is a client of"),
    _relation("SUPPLIER_OF", _ORGANIZATION, _ORGANIZATION, "supplies, is a supplier of, is a supplier to"),
    _relation("LENDER_TO", _PARTY, _PARTY, "lends to, is a lender to", "borrows from"),
    _relation(
        "FORMERLY_KNOWN_AS",
        _ORGANIZATION,
        _ORGANIZATION,
        "was formerly known as",
    ),
)
