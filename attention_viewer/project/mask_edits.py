"""Storing a label set's mask of one frame, and telling which of its pixels are which object."""

from collections.abc import Iterable

from msgspec.structs import replace

from attention_viewer.project.document import Work
from attention_viewer.regions.labels import LabelSet
from attention_viewer.regions.masks import Mask, StoredMask, StoredMasks, united
from attention_viewer.regions.objects import separate

_NEARBY_FRAMES = 30


def with_mask(work: Work, label_set: LabelSet, media: str, frame: int, mask: Mask, accept: bool) -> Work:
    """`mask` holds all the set's objects on the frame. Without `accept`, they stay open to change."""
    masks = label_set.masks
    old = {stored.track: stored for stored in masks.on(media, frame)}
    added = []
    for track, own in _by_track(masks, media, frame, mask).items():
        known = old.get(track)
        is_same = known is not None and known.mask == own
        if known and is_same and (known.is_accepted or not accept):
            added.append(known)
        elif accept:
            is_spread = is_same and _is_amid_carried(masks, old[track])
            added.append(StoredMask(media, track, frame, own, is_spread=is_spread))
        else:  # No confidence is left, so that it is not forgotten before it is accepted.
            added.append(StoredMask(media, track, frame, own, 0.0))
    # An object that is on no other frame need not be remembered as missing from this one.
    elsewhere = {stored.track for stored in masks.items if stored.media == media and stored.frame != frame}
    added = [stored for stored in added if stored.mask or (stored.track and stored.track in elsewhere)]
    changed = masks.changed(added or [StoredMask(media, 0, frame, mask, is_spread=True)], old.values())
    return taken_from_others(work.with_set(replace(label_set, masks=changed)), label_set, added)


def without_mask(work: Work, label_set: LabelSet, media: str, frame: int | None = None) -> Work:
    """The classifier speaks for the frame again. With no frame, the medium's carried masks go."""
    masks = label_set.masks
    if frame is not None:
        return work.with_set(replace(label_set, masks=masks.changed(removed=masks.on(media, frame))))
    here = [stored for stored in masks.items if stored.media == media]
    kept = (replace(stored, is_spread=False) for stored in here if stored.is_accepted)
    return work.with_set(replace(label_set, masks=masks.changed(kept, here)))


def taken_from_others(work: Work, owner: LabelSet, added: Iterable[StoredMask]) -> Work:
    """A pixel belongs to one set."""
    added = list(added)
    for other in (each for each in work.label_sets if each.id != owner.id):
        trimmed: dict[tuple[str, int, int], StoredMask] = {}
        for new in added:
            for stored in (trimmed.get(each.key, each) for each in other.masks.on(new.media, new.frame)):
                if (rest := stored.mask.without([new.mask.at_size(stored.mask.size)])) is not stored.mask:
                    trimmed[stored.key] = replace(stored, mask=rest)
        if trimmed:
            work = work.with_set(replace(other, masks=other.masks.changed(trimmed.values())))
    return work


def next_track(masks: StoredMasks, media: str) -> int:
    return max((stored.track for stored in masks.items if stored.media == media), default=0) + 1


def _by_track(masks: StoredMasks, media: str, frame: int, mask: Mask) -> dict[int, Mask]:
    """A pixel keeps its track. A new one joins the object that it adjoins, or one on a frame close by."""
    old = {stored.track: stored.mask.at_size(mask.size) for stored in masks.on(media, frame)}
    tracks = {track: each.without([each.without([mask])]) for track, each in old.items()}
    free = next_track(masks, media)
    for pixels, (left, top) in separate(mask.pixels(mask.box)) if mask else ():
        piece = Mask.of(pixels, (mask.box[0] + left, mask.box[1] + top), mask.size)
        if not (fresh := piece.without(old.values())):
            continue
        track = _most_shared(piece, old.items())
        for distance in range(1, _NEARBY_FRAMES):
            if track is not None:
                break
            near = (*masks.on(media, frame - distance), *masks.on(media, frame + distance))
            track = _most_shared(
                piece, ((each.track, each.mask) for each in near if not tracks.get(each.track))
            )
        if track is None:
            track, free = free, free + 1
        tracks[track] = united([fresh, tracks.get(track, Mask(mask.size))], mask.size)
    return tracks


def _most_shared(piece: Mask, tracks: Iterable[tuple[int, Mask]]) -> int | None:
    shared, track = max(
        ((piece.shared(mask.at_size(piece.size)), track) for track, mask in tracks), default=(0, 0)
    )
    return track if shared else None


def _is_amid_carried(masks: StoredMasks, stored: StoredMask) -> bool:
    """Accepting such a mask as it is tells the frames around it nothing new."""
    beside = [each for step in (-1, 1) for each in masks.on(stored.media, stored.frame + step)]
    return not stored.is_doubtful and sum(each.track == stored.track for each in beside) == 2
