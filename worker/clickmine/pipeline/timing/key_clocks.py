"""What time it is for a key that gets no sessions.

It is the watermark less the gap, as no earlier session can still close. But a whole session brings its own time, which
in a replay is long past. So after one, the key's clock stands still for about as long as that session was late.
"""

import numpy as np

from clickmine.model.sessions import NO_TIME, Sessions
from clickmine.model.window_rules import FOREVER
from clickmine.native.jit import Array
from clickmine.pipeline.settings import Plan
from clickmine.pipeline.state.task_state import TaskState
from clickmine.pipeline.timing.arriving import FROM_CLICKS, origins_of

_LEAST_HOLD = 10_000_000  # longer than a producer stalls


class KeyClocks:
    def __init__(self, state: TaskState, plan: Plan) -> None:
        self._miners, self._held_until = state.windows.miners, state.held_until
        self._rules, self._gap = plan.mining.rules, plan.input.gap
        self.watermark = 0  # up to which sessions have been queued
        self.awaited: str | None = None  # a key that must be dropped before more are
        self._alarms: dict[str, int] = {}  # as watermarks
        self._next_alarm = FOREVER

    def _lag(self, newest: int, held_until: int) -> int:
        return min(self._gap, max(0, held_until - newest)) if held_until else self._gap

    def _state_of(self, key: str) -> tuple[int, int]:
        miner = self._miners.get(key)
        return (miner.window.newest_time, self._held_until.get(key, 0)) if miner else (NO_TIME, FOREVER)

    def now(self, key: str) -> int:
        newest, held_until = self._state_of(key)
        return self.watermark - self._lag(newest, held_until) if self.watermark > held_until else NO_TIME

    def has_expired(self, key: str) -> bool:
        return self.now(key) >= self._rules.expired_at(self._miners[key].window.newest_time)

    def set_alarm(self, key: str, moment: int) -> None:
        """For when the key's clock reaches a time that it has not."""
        newest, held_until = self._state_of(key)
        self._alarms[key] = alarm = max(moment + self._lag(newest, held_until), held_until + 1)
        self._next_alarm = min(self._next_alarm, alarm)

    def move_to(self, watermark: int) -> list[str]:
        """Returns the keys whose alarms ring."""
        self.watermark = watermark
        if watermark < self._next_alarm:
            return []
        ringing = [key for key, alarm in self._alarms.items() if alarm <= watermark]
        for key in ringing:
            del self._alarms[key]
        self._next_alarm = min(self._alarms.values(), default=FOREVER)
        return ringing

    def forget(self, key: str) -> None:
        self._alarms.pop(key, None)

    def _holds(self, sessions: Sessions) -> Array:
        arrivals, sources = origins_of(sessions)
        waits = np.maximum(np.minimum(arrivals - sessions.times, self._gap), _LEAST_HOLD)
        return np.where(sources == FROM_CLICKS, 0, arrivals + waits)

    def entry_times(self, sessions: Sessions) -> Array:
        """The times with which sessions enter, up to the arrival of the first whose key has expired by then.

        In a backlog, the watermark leaps over a key's silences. So that the outcome is the same, each session first
        lets its key's clock run to its arrival: the key may expire, or its window may pass that session's time.
        """
        rules, keys, arrivals = self._rules, sessions.keys, origins_of(sessions).arrivals
        states, times = list(map(self._state_of, keys.names)), list[int]()
        columns = keys.codes, sessions.times, arrivals, self._holds(sessions)
        self.awaited = None
        for code, time, arrival, hold in zip(*(column.tolist() for column in columns), strict=True):
            newest, held_until = states[code]
            if arrival > held_until:
                now = arrival - self._lag(newest, held_until)
                if now - newest > rules.max_age and now >= rules.expired_at(newest):
                    self.awaited = keys.names[code]
                    return np.array(times[: arrivals.searchsorted(arrival)], np.int64)
                if time < now:
                    time = max(time, rules.end_at(now, newest))
            times.append(time := max(time, newest))
            states[code] = time, hold
        return np.array(times, np.int64)

    def hold(self, sessions: Sessions) -> None:
        """Each key's clock, by the last of these sessions, which have just been queued."""
        holds = dict(zip(sessions.keys.values().tolist(), self._holds(sessions).tolist(), strict=True))
        self._held_until.update((key, until) for key, until in holds.items() if key in self._miners)
