"""Drivers that are pages of one folder and share their sessions, as a shop's policies do. They are one story."""

import re

from clickmine.analysis.findings.lead import Lead
from clickmine.model.snapshot.sentences import rough_percent
from clickmine.model.text import short_name

_SHARED = 0.2  # of the weaker one's sessions
_PAGE_IN_FOLDER = re.compile(r"((?:\w+://[^/]+)?/[^/].*)/[^/]+/?")


def _family(lead: Lead) -> tuple[str, str | None, bool] | None:
    page = _PAGE_IN_FOLDER.fullmatch(lead.steps[0].item)
    is_one_page = len(lead.steps) == 1 and not lead.segment and not lead.also
    return (page[1], lead.goal, lead.goals > 0) if page and is_one_page else None


def _are_siblings(stronger: Lead, weaker: Lead) -> bool:
    is_alike = (family := _family(stronger)) is not None and family == _family(weaker)
    return is_alike and (stronger.base & weaker.base).bit_count() >= _SHARED * weaker.base.bit_count()


def _sentence(sibling: Lead) -> str:
    count, trials, *_ = sibling.tested
    return (
        f" Those with {short_name(sibling.steps[0].item)} also go on {'more' if sibling.goals > 0 else 'less'} often: "
        f"{count:,} of {trials:,} did ({rough_percent(count / trials)})."
    )


def _joined(first: Lead, *others: Lead) -> Lead:
    also = (*first.also, *(one.steps[0].item for one in others))
    return first._replace(text=first.text + "".join(map(_sentence, others)), also=also)


def with_siblings_joined(drivers: list[Lead]) -> list[Lead]:
    """`drivers` are in order, the strongest first."""
    families: list[list[Lead]] = []
    for lead in drivers:
        if family := next((one for one in families if _are_siblings(one[0], lead)), None):
            family.append(lead)
        else:
            families.append([lead])
    return [_joined(*family) for family in families]
