"""Values over time, with NaN for gaps. Time runs along the first axis and need not be evenly spaced."""

import numpy as np

from ambulo.core.arrays import Bools, Floats, Ints

LONGEST_FILLED_GAP = 0.1  # seconds
_TAPS = 12  # on each side of a frame; dense recordings are sampled more thinly, which keeps the cost linear


def is_known(vectors: Floats) -> Bools:
    """Which of `vectors` (..., k) hold no NaN."""
    return np.asarray(np.isfinite(vectors).all(axis=-1))


def usual_interval(times: Floats) -> float:
    """The usual time between frames; zero for a single frame."""
    return float(np.median(np.diff(times))) if len(times) > 1 else 0.0


def thinned(times: Floats, rate: float) -> Ints:
    """Evenly spaced frames, about `rate` a second or else all, with the first and the last among them."""
    step = max(1, round(1 / (usual_interval(times) * rate)))
    return np.unique(np.r_[0 : len(times) : step, len(times) - 1])


def longest_filled_span(times: Floats) -> float:
    """The longest time between two known frames that counts as a short gap. Allows for rounded time stamps."""
    return LONGEST_FILLED_GAP + 1.1 * usual_interval(times)


def fill_short_gaps(times: Floats, points: Floats) -> tuple[Floats, Bools]:
    """Bridge short gaps in `points` (frames, points, 3) with cubics. Also flags the (frames, points) filled."""
    known = is_known(points)
    result, filled = np.where(known[..., None], points, np.nan), np.zeros_like(known)
    longest = longest_filled_span(times)
    for index in np.flatnonzero(known.any(axis=0) & ~known.all(axis=0)):
        seen = np.flatnonzero(known[:, index])
        missing = seen[0] + np.flatnonzero(~known[seen[0] : seen[-1], index])
        following = np.searchsorted(seen, missing)
        short = times[seen[following]] - times[seen[following - 1]] <= longest
        frames, before, after = missing[short], seen[following[short] - 1], seen[following[short]]
        result[frames, index] = _bridge(times, result[:, index], frames, before, after)
        filled[frames, index] = True
    return result, filled


def _bridge(times: Floats, path: Floats, frames: Ints, before: Ints, after: Ints) -> Floats:
    """A cubic through the gap's edges and a point further out on each side; a line where those are unknown."""
    reach = (after - before + 1) // 2  # nearer points would turn their noise into a large overshoot
    knots = np.stack([before - reach, before, after, after + reach])
    inside = (knots[0] >= 0) & (knots[3] < len(times))
    knots = knots.clip(0, len(times) - 1)
    stamps, now = times[knots], times[frames]
    with np.errstate(divide="ignore", invalid="ignore"):
        factors = (now - stamps[None]) / (stamps[:, None] - stamps[None])
        factors[np.eye(4, dtype=bool)] = 1
        cubic = (factors.prod(axis=1)[..., None] * path[knots]).sum(axis=0)
    line = path[before] + factors[2, 1][:, None] * (path[after] - path[before])
    bridged: Floats = np.where(inside[:, None] & np.isfinite(cubic), cubic, line)
    return bridged


def smooth(times: Floats, values: Floats, width: float, *, degree: int = 1) -> tuple[Floats, Floats]:
    """Smoothed `values` (frames, k) and their rates of change, from a polynomial fitted around each frame.

    Frames are weighted by a Gaussian with a deviation of `width` seconds. Unlike a filter, the fit needs no padding, so
    it holds up to the ends of the recording and the edges of gaps. A frame with any NaN stays NaN.
    """
    known = is_known(values)
    interval = usual_interval(times) or width
    width = max(width, 0.5 * interval)
    reach = max(int(np.ceil(3 * width / interval)), degree)
    step = -(-reach // _TAPS)
    frames = np.flatnonzero(known)
    fitted = np.full((2, *values.shape), np.nan)
    for block in np.array_split(frames, len(frames) // 4096 + 1):
        around = block[:, None] + step * np.arange(-(reach // step), reach // step + 1)
        inside = around.clip(0, len(times) - 1)
        used = (around == inside) & known[inside]
        lags = (times[inside] - times[block, None]) / width
        basis = lags[:, None] ** np.arange(degree + 1)[:, None]  # (block, terms, taps)
        weighted = basis * (used * np.exp(-0.5 * lags**2))[:, None]
        normal = weighted @ basis.swapaxes(1, 2) + 1e-9 * np.eye(degree + 1)  # a lone frame gets no slope
        changes = np.where(used[..., None], values[inside] - values[block, None], 0)
        terms = np.linalg.solve(normal, weighted @ changes)
        fitted[0, block], fitted[1, block] = values[block] + terms[:, 0], terms[:, 1] / width
    return fitted[0], fitted[1]


def moving_mean(times: Floats, values: Floats, span: float) -> Floats:
    """The mean of the known `values` (frames, k) within `span` / 2 seconds of each frame; NaN if there are none."""
    known = is_known(values)
    totals = np.cumsum(np.c_[np.where(known[:, None], values, 0), known], axis=0)
    totals = np.vstack([np.zeros(totals.shape[1]), totals])
    sums = totals[np.searchsorted(times, times + span / 2, "right")] - totals[np.searchsorted(times, times - span / 2)]
    means: Floats = sums[:, :-1] / np.where(sums[:, -1:] > 0, sums[:, -1:], np.nan)
    return means


def sample(times: Floats, values: Floats, when: Floats | float) -> Floats:
    """`values` (frames, ...) between frames, on straight lines. NaN beside a gap; the end value beyond an end."""
    after = np.searchsorted(times, when).clip(1, len(times) - 1)
    share = np.clip((when - times[after - 1]) / (times[after] - times[after - 1]), 0, 1)
    share = np.reshape(share, np.shape(share) + (1,) * (values.ndim - 1))
    between: Floats = values[after - 1] + share * (values[after] - values[after - 1])
    return between


def reversals(values: list[float], least: float) -> list[int]:
    """Alternating minima and maxima that differ by more than `least`."""
    found: list[int] = []
    low = high = direction = 0
    for index, value in enumerate(values):
        low, high = (index if value < values[low] else low), (index if value > values[high] else high)
        if direction <= 0 and value - values[low] > least:
            found.append(low)
            direction, high = 1, index
        elif direction >= 0 and values[high] - value > least:
            found.append(high)
            direction, low = -1, index
    return [*found, high if direction > 0 else low] if found else []


def known_median(values: Floats) -> float:
    """The median of the values that are known; NaN, with no warning, if none is."""
    known = np.sort(values[np.isfinite(values)])  # on a few values, `np.median` is mostly overhead
    return float(known[(known.size - 1) // 2] + known[known.size // 2]) / 2 if known.size else float("nan")


def unit_vectors(vectors: Floats) -> Floats:
    """`vectors` (..., k) scaled to length 1; NaN for those of length 0."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    scaled: Floats = vectors / np.where(lengths > 0, lengths, np.nan)
    return scaled
