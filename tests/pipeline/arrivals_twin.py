"""A slow reading of what docs/architecture.md says of an input partition's clock."""

from clickmine.pipeline.routing.arrivals import WITNESSES


def twin_arrivals(stamps, leeway=30_000):
    clock, arrivals = 0, []
    for at, stamp in enumerate(stamps):
        agreeing, others = 0, []
        for later in stamps[at + 1 : at + 1 + WITNESSES] if stamp > clock + leeway else ():
            agreeing += later >= stamp - leeway
            others += [later] * (clock - leeway <= later < stamp - leeway)
            if len(others) > agreeing:
                stamp = min(others)
                break
        arrivals.append(clock := max(clock, stamp))
    return arrivals
