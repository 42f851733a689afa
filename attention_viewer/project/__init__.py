"""The open project, its undo history and its file."""

from attention_viewer.project.document import Document, Media, StoredGaze, Work
from attention_viewer.project.file import SUFFIX, read_document
from attention_viewer.project.project import Project
from attention_viewer.project.stimuli import read_stimuli

__all__ = ["SUFFIX", "Document", "Media", "Project", "StoredGaze", "Work", "read_document", "read_stimuli"]
