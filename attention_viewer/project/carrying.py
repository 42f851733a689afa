"""Carrying a label set's accepted masks through a clip.

Each accepted mask owns the frames that are nearer to it than to its object's other accepted ones. So a
correction runs only that stretch again.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from itertools import takewhile

from msgspec.structs import replace

from attention_viewer.arrays import size_of
from attention_viewer.parallel import Progress, part_of, read_ahead
from attention_viewer.regions.masks import Mask, StoredMask, StoredMasks
from attention_viewer.sources import Frame, Source
from attention_viewer.tracking.propagation import Propagation

_SAME_OBJECT = 0.5
"""The IoU above which a carried mask has run into its own object, accepted under another number."""
_HIDDEN = 0.5
"""The confidence of an empty mask between two sightings."""
_REVERSED_BYTES = 120_000_000
_SHOW_SECONDS = 0.4


def waiting(masks: StoredMasks, media: str, frames: range) -> list[StoredMask]:
    """The accepted masks that have not been carried as they are."""
    return [
        stored
        for stored in masks.items
        if stored.media == media and stored.is_accepted and not stored.is_spread and stored.frame in frames
    ]


class Carrier:
    """For one thread. `show` gets the masks so far now and then, and at the end or at a cancel."""

    def __init__(
        self,
        source: Source,
        media: str,
        masks: StoredMasks,
        others: Sequence[StoredMasks],
        frames: range,
        show: Callable[[StoredMasks], None],
    ) -> None:
        self._source, self._media, self._others, self._frames = source, media, others, frames
        self.masks, self._show = masks, show
        self._new: list[StoredMask] = []
        self._shown_at = time.monotonic()

    def run(self, progress: Progress) -> StoredMasks:
        done = 0
        try:
            while anchors := waiting(self.masks, self._media, self._frames):
                anchor = anchors[0]
                for number, step in enumerate((1, -1)):
                    report = part_of(progress, 2 * done + number, 2 * (done + len(anchors)))
                    report(0)
                    self._carry(anchor, step, report) if anchor.mask else self._clear(anchor, step)
                self._flush(replace(anchor, is_spread=True))
                done += 1
        finally:
            self._flush()
            self._show(self.masks)
        return self.masks

    def _track(self, anchor: StoredMask) -> dict[int, StoredMask]:
        return {each.frame: each for each in self.masks.items if each.key[:2] == anchor.key[:2]}

    def _way(self, anchor: StoredMask, step: int) -> tuple[range, StoredMask | None]:
        """The frames on one side, as far as the track's next accepted mask, and that mask."""
        track = self._track(anchor)
        way = range(anchor.frame + step, self._frames.stop if step > 0 else self._frames.start - 1, step)
        beyond = next((track[frame] for frame in way if frame in track and track[frame].is_accepted), None)
        return (range(way.start, beyond.frame, step) if beyond else way), beyond

    def _clear(self, anchor: StoredMask, step: int) -> None:
        """The object is gone from here on, unless an accepted mask further on says that it is back."""
        (way, beyond), track = self._way(anchor, step), self._track(anchor)
        if not (beyond and beyond.mask):
            self.masks = self.masks.changed(removed=(track[frame] for frame in way if frame in track))

    def _carry(self, anchor: StoredMask, step: int, progress: Progress) -> None:
        (way, beyond), track = self._way(anchor, step), self._track(anchor)
        own = way[: (len(way) + (step > 0)) // 2] if beyond and beyond.mask else way
        # Past its own stretch it goes on only where the other side lost the object.
        spare = (
            takewhile(lambda frame: frame not in track, way[len(own) :])
            if beyond and beyond.is_spread
            else ()
        )
        run = way[: len(own) + len(list(spare))]
        reached = self._follow(anchor, run, progress) if run else 0
        self._flush()
        self.masks = self.masks.changed(removed=(track[frame] for frame in own[reached:] if frame in track))

    def _follow(self, anchor: StoredMask, way: range, progress: Progress) -> int:
        """Returns on how many of the frames it has put a mask."""
        image = self._source[anchor.frame].image
        propagation = Propagation(image, anchor.mask.at_size(size_of(image)), 1 / self._source.fps)
        count, hidden = 0, list[StoredMask]()
        with closing(read_ahead(self._read(way))) as frames:
            for number, frame in enumerate(frames, start=1):
                progress(number / len(way))
                if (found := propagation.step(frame.image)) is None:
                    break
                mask, confidence = found
                if not mask:
                    hidden.append(replace(anchor, frame=frame.index, mask=mask, confidence=_HIDDEN))
                    continue
                if self._joins(anchor, frame.index, mask):
                    break
                free = self._free(anchor, frame.index, mask)
                self._new += [*hidden, replace(anchor, frame=frame.index, mask=free, confidence=confidence)]
                count, hidden = number, []
                if time.monotonic() - self._shown_at > _SHOW_SECONDS:
                    self._flush()
                    self._show(self.masks)
                    self._shown_at = time.monotonic()
        if hidden and not propagation.is_over:  # Somebody should look at where it went.
            self._new.append(replace(hidden[0], confidence=0.0))
            count += 1
        return count

    def _read(self, way: range) -> Iterator[Frame]:
        """Video decodes only forwards, so a way backwards is read in pieces."""
        if way.step > 0:
            yield from self._source.frames(way.start, way.stop)
            return
        length = max(4, _REVERSED_BYTES // (3 * self._source.size[0] * self._source.size[1]))
        for start in range(0, len(way), length):
            piece = way[start : start + length]
            yield from reversed(list(self._source.frames(piece[-1], piece[0] + 1)))

    def _joins(self, anchor: StoredMask, frame: int, mask: Mask) -> bool:
        """If the object is here already under another number, the two tracks become one."""
        for other in self.masks.on(self._media, frame):
            if other.track != anchor.track and mask.iou(other.mask.at_size(mask.size)) > _SAME_OBJECT:
                self._flush()
                ours, theirs = self._track(anchor), self._track(other)
                seen = {number for number, each in ours.items() if each.mask}
                if not any(each.mask and number in seen for number, each in theirs.items()):
                    renamed = (
                        replace(each, track=anchor.track)
                        for each in theirs.values()
                        if each.frame not in seen
                    )
                    self.masks = self.masks.changed(renamed, theirs.values())
                return True
        return False

    def _free(self, anchor: StoredMask, frame: int, mask: Mask) -> Mask:
        """Without the pixels that other objects hold."""
        rivals = [each for each in self.masks.on(self._media, frame) if each.track != anchor.track]
        rivals += [each for masks in self._others for each in masks.on(self._media, frame)]
        return mask.without(each.mask.at_size(mask.size) for each in rivals)

    def _flush(self, *more: StoredMask) -> None:
        self.masks, self._new = self.masks.changed([*self._new, *more]), []
