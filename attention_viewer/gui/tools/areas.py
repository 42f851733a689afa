"""Drawing and editing areas of interest."""

from collections.abc import Callable
from itertools import count

import cv2
import numpy as np
from msgspec.structs import replace
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPen, QPolygonF

from attention_viewer.areas.shapes import Area, Shape, keyframe
from attention_viewer.arrays import Array
from attention_viewer.errors import AttentionViewerError
from attention_viewer.files import Blob
from attention_viewer.gui.state.session import Session
from attention_viewer.gui.theme import colour
from attention_viewer.gui.widgets.canvas import Canvas, Tool
from attention_viewer.project.document import new_id
from attention_viewer.regions import find_objects

_GRAB, _SMALLEST = 9, 4
_MOST_CORNERS = 1000


class AreaTool(Tool):
    """With a `shape` it draws one, and then goes back to editing. Places are fractions of the frame."""

    follows_pointer = True

    def __init__(self, session: Session, canvas: Canvas, changed: Callable[[Area | None], None]) -> None:
        """`changed` hears of each change of shape or selection, with the area if it is new."""
        self.shape: Shape | None = None
        self.selected_id: str | None = None
        self._session, self._canvas, self._changed = session, canvas, changed
        self._draft: list[Array] = []
        self._drag: tuple[Area, Array, int | None] | None = None
        """The area as it was, where the drag began, and the handle, if one was taken."""

    @property
    def areas(self) -> tuple[Area, ...]:
        return self._session.workspace.document.areas_on(self._session.location)

    @property
    def selected(self) -> Area | None:
        return next((area for area in self.areas if area.id == self.selected_id), None)

    @property
    def time(self) -> float:
        playback = self._session.playback
        return playback.scene.time if playback.scene and playback.is_clip else 0.0

    def choose(self, shape: Shape | None) -> None:
        self.shape, self._draft = shape, []
        self._canvas.setCursor(Qt.CursorShape.CrossCursor if shape else self.cursor)
        self._changed(None)

    def select(self, area_id: str | None) -> None:
        self.selected_id = area_id
        self._canvas.update()
        self._changed(None)

    def commit(self, title: str, area: Area, gesture: object = None) -> None:
        workspace = self._session.workspace
        workspace.project.edit(title, workspace.work.with_area(area), gesture)

    def delete_selected(self) -> None:
        work = self._session.workspace.work
        rest = tuple(area for area in work.areas if area is not self.selected)
        self._session.workspace.project.edit("Delete area", replace(work, areas=rest))

    def press(self, point: Array, event: QMouseEvent) -> bool:
        place = point / self._canvas.frame_size
        if event.button() != Qt.MouseButton.LeftButton or self.shape in ("polygon", "region"):
            return False
        if self.shape:
            self._draft = [place, place]
        elif grabbed := self._grab(place):
            self._drag = grabbed[0], place, grabbed[1]
            self.select(grabbed[0].id)
        else:
            return False
        self._hold()
        return True

    def drag(self, point: Array) -> None:
        place = point / self._canvas.frame_size
        if self._draft:
            self._draft[-1] = place
        elif self._drag and (current := self.selected):
            area, start, handle = self._drag
            if current != area or self._apart(place, start) >= _SMALLEST:
                corners = _edited(area, area.corners_at(self.time), handle, place - start)
                self.commit("Move area", area.with_keyframe(self.time, corners), self._drag)

    def release(self) -> None:
        self._drag = None
        if self._draft:
            self.finish()

    def click(self, point: Array, button: Qt.MouseButton) -> None:
        place = np.clip(point / self._canvas.frame_size, 0, 1)
        self._hold() if self.shape else self.select(None)
        if self.shape == "region":
            with self._session.notices.catching():
                self._follow_region(place)
        elif self.shape == "polygon":
            closing = len(self._draft) > 2 and self._apart(place, self._draft[0]) <= _GRAB
            if closing or button == Qt.MouseButton.RightButton or len(self._draft) == _MOST_CORNERS:
                self.finish()
            else:
                self._draft.append(place)

    def enter(self, point: Array) -> None:
        """From the keyboard, Enter sets each corner in turn. Twice in one place closes a polygon."""
        place = point / self._canvas.frame_size
        if self.shape in ("rectangle", "ellipse"):
            self._hold()
            self._draft.append(place)
            if len(self._draft) > 1:
                self.finish()
        elif self._draft and self._apart(place, self._draft[-1]) < _SMALLEST:
            self.finish()
        else:
            super().enter(point)

    def finish(self) -> bool:
        if not (self.shape and self._draft):
            return False
        corners, self._draft = np.clip(self._draft, 0, 1), []
        extent = np.ptp(corners, axis=0) * self._canvas.frame_size * self._canvas.scale
        if extent.min() >= _SMALLEST and (self.shape != "polygon" or len(corners) > 2):
            self._add(self.shape, corners if self.shape == "polygon" else np.sort(corners, axis=0))
        return True

    def cancel(self) -> None:
        self._drag = None
        self.choose(None)

    def paint(self, painter: QPainter) -> None:
        painter.setPen(QPen(colour("text"), 1.5, Qt.PenStyle.DashLine))
        if self._draft and self._canvas.pointer is not None:
            points = [*self._on_screen(np.array(self._draft)), self._canvas.pointer]
            if self.shape == "polygon":
                painter.drawPolyline(QPolygonF(points))
            else:
                (painter.drawEllipse if self.shape == "ellipse" else painter.drawRect)(
                    QRectF(points[0], points[-1])
                )
        elif (area := self.selected) and area.shape != "region":
            painter.setPen(QPen(colour("stage"), 1))
            painter.setBrush(colour("text"))
            for handle in self._on_screen(_handles(area, self.time)):
                painter.drawRect(QRectF(handle.x() - 4, handle.y() - 4, 8, 8))

    def _hold(self) -> None:
        if self._session.playback.playing and self._session.playback.is_clip:
            self._session.playback.pause(self._canvas.on_screen)

    def _on_screen(self, places: Array) -> list[QPointF]:
        return [QPointF(x, y) for x, y in self._canvas.to_widget(places * self._canvas.frame_size)]

    def _apart(self, first: Array, second: Array) -> Array:
        """In the window's units."""
        return np.linalg.norm((first - second) * self._canvas.frame_size, axis=-1) * self._canvas.scale

    def _grab(self, place: Array) -> tuple[Area, int | None] | None:
        """The selected area's handle, or else the smallest area under the pointer."""
        if (area := self.selected) and area.shape != "region":
            distances = self._apart(_handles(area, self.time), place)
            if distances.min() <= _GRAB:
                return area, int(distances.argmin())
        outlines = [
            (area, area.outline_at(self.time).astype(np.float32))
            for area in self.areas
            if not area.classifier
        ]
        under = [(cv2.contourArea(edge), area) for area, edge in outlines if _holds(edge, place)]
        return (min(under, key=lambda entry: entry[0])[1], None) if under else None

    def _follow_region(self, place: Array) -> None:
        classifier, scene = self._session.training.classifier, self._session.playback.scene
        if not (classifier and scene):
            raise AttentionViewerError("Teach the classifier first, in the Label tab.")
        threshold = self._session.workspace.document.label_set.threshold
        probability = classifier.probability_map(scene.frame.image)
        for found in reversed(find_objects(probability, threshold, (1, 1))):
            if _holds(found.outlines[0], place):
                corners = np.cumsum(np.reshape(found.box, (2, 2)), axis=0)
                self._add("region", corners, Blob(classifier.to_bytes()), threshold)
                return
        raise AttentionViewerError("Click inside one of the green outlines.")

    def _add(
        self, shape: Shape, corners: Array, classifier: Blob | None = None, threshold: float = 0.5
    ) -> None:
        if media := self._session.labelling.shown_media():
            taken = {area.name for area in self.areas}
            name = next(name for number in count(1) if (name := f"Area {number}") not in taken)
            area = Area(
                new_id(), media.id, name, shape, (keyframe(self.time, corners),), classifier, threshold
            )
            self._session.workspace.show_layer("areas")
            self.commit("Add area", area)
            self.selected_id = area.id
            self.choose(None)
            self._changed(area)


def _holds(outline: Array, place: Array) -> bool:
    return cv2.pointPolygonTest(outline, tuple(place.tolist()), False) >= 0


def _handles(area: Area, time: float) -> Array:
    return (
        replace(area, shape="rectangle").outline_at(time)
        if area.shape == "ellipse"
        else area.outline_at(time)
    )


def _edited(area: Area, corners: Array, handle: int | None, shift: Array) -> Array:
    if handle is None:
        return corners + np.clip(shift, -corners.min(axis=0), 1 - corners.max(axis=0))
    if area.shape == "polygon":
        corners[handle] += shift
        return corners
    corners[int(handle in (1, 2)), 0] += shift[0]
    corners[int(handle in (2, 3)), 1] += shift[1]
    return np.sort(corners, axis=0)
