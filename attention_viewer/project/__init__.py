"""The open project, its undo history and its file."""

from attention_viewer.project.document import Document, Media, StoredGaze, Work
from attention_viewer.project.file import SUFFIX, read_document
from attention_viewer.project.inputs import read_stimuli
from attention_viewer.project.project import Project

__all__ = ["SUFFIX", "Document", "Media", "Project", "StoredGaze", "Work", "read_document", "read_stimuli"]
