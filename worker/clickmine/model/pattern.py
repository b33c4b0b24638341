"""A pattern is a row of steps. Each names an item, which is present or absent."""

from typing import NamedTuple

from clickmine.native.jit import device


class Step(NamedTuple):
    item: str
    absent: bool = False


Steps = tuple[Step, ...]


def present(*items: str | None) -> Steps:
    return tuple(Step(item) for item in items if item is not None)


def items_of(steps: Steps) -> list[str]:
    return [step.item for step in steps]


def absent_places(steps: Steps) -> list[int]:
    return [place for place, step in enumerate(steps) if step.absent]


def base_of(steps: Steps) -> Steps:
    """What a sequence is compared with: itself without its absent steps or, if it has none, without its last."""
    present = tuple(step for step in steps if not step.absent)
    return present[:-1] if present == steps else present


@device
def packed_step(rank: int, absent: bool) -> int:
    """A step as kernels have it: one integer, with the item's rank for its text."""
    return 2 * rank + absent


@device
def rank_of(step: int) -> int:
    return step >> 1


@device
def is_absent(step: int) -> bool:
    return step & 1 == 1
