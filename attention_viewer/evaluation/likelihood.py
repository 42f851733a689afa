"""The likelihood of recorded gaze under the viewers' own step, with the target densities held fixed.

It factors into when fixations end, where saccades land, and how a resting eye moves. Each part gives one
log-likelihood for each independent unit, which is what the search needs.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import numba
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import logsumexp

from attention_viewer.arrays import Array
from attention_viewer.attention.landing import NOWHERE, draw_candidates, landing_weights, proposal_for
from attention_viewer.attention.movement import (
    DRIFT_REACH,
    OLDEST,
    REMEMBERED,
    Kernels,
    Transition,
    age_odds,
    aim,
    landing_for,
    urge,
)
from attention_viewer.attention.observer import Evidence
from attention_viewer.attention.peak import squared_eccentricity
from attention_viewer.attention.sampler import FOLLOWING_SPEED
from attention_viewer.evaluation.fixations import RecordedFixations, ticks_within
from attention_viewer.evaluation.traces import SaliencyTrace
from attention_viewer.gaze.track import LONGEST_SACCADE
from attention_viewer.settings import Settings
from attention_viewer.units import TICK

_CANDIDATES = 24
_TEMPERAMENTS, _TEMPERAMENT_WEIGHTS = np.polynomial.hermite_e.hermegauss(7)
_DRIFT_EVERY = 5
"""Drift has two parameters, which a share of the ticks settles."""

_Columns = dict[str, Array]


class GazeLikelihood:
    """Replays the traces once with `settings`, and notes what each recorded viewer had before them."""

    def __init__(
        self, traces: Sequence[SaliencyTrace], settings: Settings, keep_alive: Callable[[], None]
    ) -> None:
        resting: list[_Columns] = []
        saccades, drifts = defaultdict(list), []
        for trace in traces:
            keep_alive()
            notes = _Notes(trace, settings)
            resting.append(notes.resting | {"trace": np.full(len(notes.resting["age"]), len(resting))})
            saccades[trace.shape].append(notes.saccades)
            drifts += notes.drifts
        self._resting, self._drifts = _joined(resting), _joined(drifts)
        self._saccades = {shape: _joined(parts) for shape, parts in saccades.items()}
        self.saccade_count = sum(len(each["start"]) for each in self._saccades.values())
        rows = self._resting
        rows["unit"] = np.unique(rows["trace"] * 2**32 + rows["viewer"], return_inverse=True)[1]

    def durations(self, settings: Settings) -> Array:
        """For each viewing, with the viewer's own pace integrated out."""
        rows, log_odds = self._resting, np.empty(len(self._resting["age"]))
        for chosen, acting in _by_kind(rows, settings):
            log_odds[chosen] = np.log(age_odds(acting))[rows["age"][chosen] - 1] + urge(
                acting,
                rows["lure"][chosen],
                rows["shortfall"][chosen],
                rows["speed"][chosen],
                rows["since_onset"][chosen],
            )
        paces = settings.pace_variety * _TEMPERAMENTS
        by_pace = _survival(np.exp(log_odds), rows["ends"], rows["unit"], np.exp(paces))
        return logsumexp(by_pace, axis=1, b=_TEMPERAMENT_WEIGHTS / _TEMPERAMENT_WEIGHTS.sum())

    def landings(self, settings: Settings) -> Array:
        """For each saccade, of its landing place among the candidates. That estimates the true parameters
        for any number of candidates (McFadden, 1978), without a sum over all cells.
        """
        parts = []
        for shape, rows in self._saccades.items():
            for chosen, acting in _by_kind(rows, settings):
                start, age, earlier, places = (
                    rows[name][chosen] for name in ("start", "age", "earlier", "places")
                )
                logs = (
                    np.log(landing_weights(landing_for(shape, acting), start, age, earlier, places))
                    - rows["log_proposal"][chosen]
                )
                logs += aim(
                    acting,
                    rows["log_target"][chosen],
                    rows["shortfall"][chosen],
                    rows["crowding"][chosen],
                    rows["eccentricity"][chosen],
                    rows["since_onset"][chosen, None],
                )
                parts.append(-np.log(np.exp(logs - logs[:, :1]).sum(axis=1)))
        return np.concatenate(parts)

    def drifts(self, settings: Settings) -> Array:
        """For each tick of a fixation on something that stands still."""
        ring = Kernels((1, 1), settings).passive
        ring = np.pad(ring, DRIFT_REACH - len(ring) // 2) + 1e-6  # A tracker's glitch must not be impossible.
        around, (down, across) = self._drifts["around"], self._drifts["offset"].T + DRIFT_REACH
        return np.log(
            ring[down, across] * around[np.arange(len(down)), down, across] / np.tensordot(around, ring)
        )

    @property
    def duration_count(self) -> int:
        return int(self._resting["ends"].sum())

    @property
    def drift_count(self) -> int:
        return len(self._drifts.get("offset", ()))

    def pursuit_gain(self, gain_used: float) -> float | None:
        """Under Gaussian tracker noise, the likeliest gain. None where the gaze cannot show one."""
        moved, carried = self._resting["moved"], self._resting["carried"]
        chosen = (self._resting["speed"] > FOLLOWING_SPEED) & (np.hypot(*moved.T) < DRIFT_REACH)
        if chosen.sum() < 300 or moved[chosen].any(axis=1).mean() < 0.5:  # Fixations stored as points.
            return None
        return gain_used * float(
            np.vdot(moved[chosen], carried[chosen]) / np.vdot(carried[chosen], carried[chosen])
        )


def settling(traces: Sequence[SaliencyTrace]) -> float | None:
    """The likeliest `to_passive`: one over the mean ticks in a saccade. None if too few were timed."""
    gaps = np.concatenate([trace.fixations.gaps for trace in traces])
    gaps = gaps[gaps <= LONGEST_SACCADE]
    return TICK / max(float(gaps.mean()), TICK) if len(gaps) >= 20 else None


class _Notes:
    """One trace's rows: each tick at which a fixation could have ended, each saccade, and some drifts."""

    def __init__(self, trace: SaliencyTrace, settings: Settings) -> None:
        fixations = trace.fixations
        count, lengths = len(fixations.lengths), fixations.lengths
        last, number = np.cumsum(lengths) - 1, np.repeat(np.arange(count), lengths)
        ages, cells = ticks_within(lengths) + 1, fixations.points[:, ::-1].astype(np.int16)
        ticks, stops = fixations.starts[number] + ages, fixations.starts + lengths
        is_last = np.append(np.diff(fixations.viewers) != 0, True)[:count]
        is_cut_short = is_last & (stops >= stops.max(initial=0) - 2)
        is_end = ages == lengths[number]
        # A fixation that was under way as the recording began has no known age.
        known = (fixations.starts[number] > 0) & ~(is_end & is_cut_short[number])
        known &= trace.is_photo or ticks < len(trace.ticks)
        known &= len(np.unique(lengths)) > 1  # Durations that are all alike were not recorded.
        moved = np.where(is_end[:, None], np.nan, np.roll(fixations.points, -1, axis=0) - fixations.points)
        rows = {
            "viewer": fixations.viewers[number],
            "age": np.minimum(ages, OLDEST),
            "ends": is_end,
            "moved": moved,
        }
        self.resting = {name: values[known] for name, values in rows.items()}
        self._cells, self._ticks, self._next = cells[known], ticks[known], np.roll(cells, -1, axis=0)[known]
        self.saccades = _saccades(fixations, cells[last - lengths + 1], cells[last], is_last, trace)
        self.drifts: list[_Columns] = []
        for rows, length in ((self.resting, len(self._ticks)), (self.saccades, len(self.saccades["tick"]))):
            rows |= {"since_onset": np.zeros(length), "is_static": np.zeros(length, bool)}
        self.resting |= {name: np.zeros(len(self._ticks)) for name in ("lure", "shortfall", "speed")}
        self.resting["carried"] = np.zeros((len(self._ticks), 2))
        for name in ("log_target", "log_proposal", "shortfall", "crowding", "eccentricity"):
            self.saccades[name] = np.zeros(self.saccades["places"].shape[:2], np.float32)
        random = np.random.default_rng(0)
        for tick, is_static, step in _steps(trace, settings):
            self._note_resting(tick, is_static, step)
            self._note_saccades(tick, is_static, step, random)

    def _note_resting(self, tick: int | None, is_static: bool, step: Transition) -> None:
        rows, chosen = self.resting, np.flatnonzero(self._ticks == (self._ticks if tick is None else tick))
        at = tuple(self._cells[chosen].T)
        rows["lure"][chosen] = step.lure[at]
        rows["shortfall"][chosen] = step.shortfall[at]
        rows["speed"][chosen] = step.speed[at]
        rows["since_onset"][chosen] = (self._ticks[chosen] - 1) * TICK if tick is None else step.since_onset
        rows["is_static"][chosen] = is_static
        if step.pursuit is not None:
            rows["carried"][chosen] = step.pursuit[at]
        if tick is not None and tick % _DRIFT_EVERY == 0:
            offsets = self._next[chosen] - self._cells[chosen]
            kept = ~rows["ends"][chosen] & (np.abs(offsets).max(axis=1) <= DRIFT_REACH)
            kept &= rows["speed"][chosen] < FOLLOWING_SPEED
            windows = sliding_window_view(np.pad(step.target, DRIFT_REACH), (2 * DRIFT_REACH + 1,) * 2)
            self.drifts.append({"around": windows[at][kept], "offset": offsets[kept]})

    def _note_saccades(
        self, tick: int | None, is_static: bool, step: Transition, random: np.random.Generator
    ) -> None:
        rows = self.saccades
        if not len(chosen := np.flatnonzero(rows["tick"] == (rows["tick"] if tick is None else tick))):
            return
        since = (rows["tick"][chosen] - 1) * TICK if tick is None else np.full(len(chosen), step.since_onset)
        rows["since_onset"][chosen], rows["is_static"][chosen] = since, is_static
        is_forgotten = rows["earlier_ago"][chosen] * TICK > since[:, None] + TICK / 2
        rows["earlier"][chosen] = np.where(is_forgotten[..., None], NOWHERE, rows["earlier"][chosen])
        places, draws = rows["places"][chosen], random.random((len(chosen), _CANDIDATES, 2), np.float32)
        ring = draw_candidates(
            proposal_for(step.kernels, step.target),
            step.kernels.landing,
            rows["start"][chosen],
            rows["earlier"][chosen],
            draws,
            places,
        )
        rows["places"][chosen] = places
        rows["log_target"][chosen] = logs = np.log(step.target[places[..., 0], places[..., 1]])
        rows["eccentricity"][chosen] = squared_eccentricity(step.target.shape)[places[..., 0], places[..., 1]]
        for name in ("shortfall", "crowding"):
            rows[name][chosen] = getattr(step, name)[places[..., 0], places[..., 1]]
        rows["log_proposal"][chosen] = logs + np.log(ring)


def _saccades(
    fixations: RecordedFixations, firsts: Array, lasts: Array, is_last: Array, trace: SaliencyTrace
) -> _Columns:
    """One leads to each fixation. A photo's first starts from its centre."""
    stops, is_first = fixations.starts + fixations.lengths, np.roll(is_last, 1)
    centre = np.int16(np.array(trace.shape) // 2)
    starts = np.where(is_first[:, None], centre, np.roll(lasts, 1, axis=0)).astype(np.int16)
    ticks = np.where(is_first, fixations.starts - 1, np.roll(stops, 1))
    kept = np.where(is_first, trace.is_photo, ~(np.roll(fixations.gaps, 1) > LONGEST_SACCADE)) & (ticks > 0)
    kept &= trace.is_photo or ticks < len(trace.ticks)
    # A viewer remembers where each earlier saccade started.
    before = np.arange(len(ticks))[:, None] - 1 - np.arange(REMEMBERED)
    is_own = (before >= 0) & (fixations.viewers[np.maximum(before, 0)] == fixations.viewers[:, None])
    before = np.maximum(before, 0)
    is_own &= trace.is_photo | ~is_first[before]
    rows = {
        "tick": ticks,
        "start": starts,
        "age": np.clip(np.where(is_first, ticks, np.roll(fixations.lengths, 1)), 1, OLDEST),
        "earlier": np.where(is_own[..., None], starts[before], NOWHERE).astype(np.int16),
        "earlier_ago": ticks[:, None] - ticks[before],
        "places": np.repeat(firsts[:, None], _CANDIDATES + 1, axis=1),
    }
    return {name: values[kept] for name, values in rows.items()}


def _steps(trace: SaliencyTrace, settings: Settings) -> Iterator[tuple[int | None, bool, Transition]]:
    """Each tick, whether it is viewed as a photo, and its step. One step serves for all of a photo."""
    if trace.is_photo:
        yield None, True, trace.start(settings).transition(Evidence(None))
        return
    for tick, state in enumerate(trace.replay(settings)):
        if state.step:
            yield tick, trace.ticks[tick].is_static, state.step


def _by_kind(rows: _Columns, settings: Settings) -> Iterator[tuple[Array, Settings]]:
    for is_static, acting in ((False, settings), (True, settings.for_photos())):
        if len(chosen := np.flatnonzero(rows["is_static"] == is_static)):
            yield chosen, acting


def _joined(parts: Sequence[_Columns]) -> _Columns:
    return {name: np.concatenate([part[name] for part in parts]) for name in (parts[0] if parts else ())}


@numba.njit(nogil=True, cache=True)
def _survival(odds: Array, ends: Array, units: Array, paces: Array) -> Array:
    """Each unit's log-likelihood at each pace."""
    logs, products = np.zeros((units.max() + 1, len(paces))), np.ones((units.max() + 1, len(paces)))
    for row, unit in enumerate(units):
        for pace in range(len(paces)):
            own = odds[row] * paces[pace]
            products[unit, pace] *= (own if ends[row] else 1.0) / (1 + own)
            if products[unit, pace] < 1e-200:
                logs[unit, pace] += np.log(products[unit, pace])
                products[unit, pace] = 1.0
    return logs + np.log(products)
